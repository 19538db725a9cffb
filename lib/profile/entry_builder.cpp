#include "profile/entry_builder.h"

namespace perfsift::profile {
namespace {

uint64_t amount_of(const Metric& metric, const SampleView& view, uint64_t whole) {
  if (metric.measure != nullptr) return metric.measure(view);
  return metric.includes(view) ? whole : 0;
}

std::string_view unit_of(const perfdata::Event& event, const BuildOptions& options) {
  if (options.counts_branches()) return "branches";
  if (options.cost != nullptr && !options.cost->unit.empty()) return options.cost->unit;
  return event.is_timer() || event.is_off_cpu_time() ? nanoseconds : "events";
}

uint64_t hash_of(const Entry& entry) {
  return hash_mix(hash_mix(0, pair_of(entry.event, entry.attributes)), pair_of(entry.stack, entry.location));
}

[[gnu::always_inline]] inline Id<Entry>& grown_slot(std::vector<Id<Entry>>& firsts, size_t slot) {
  if (slot >= firsts.size()) [[unlikely]]
    firsts.resize(slot + 1024);
  return firsts[slot];
}

}  // namespace

EntryBuilder::EntryBuilder(const Session& session, const BuildOptions& options)
    : session_(session),
      options_(options),
      counts_branches_(options.counts_branches()),
      sets_(options.attributes.size()),
      last_values_(options.attributes.size()),
      sums_(options.metrics.size()) {
  for (const perfdata::Event& event : session.header().events)
    events_.push_back({event, std::string(unit_of(event, options))});
  for (const Attribute& attribute : options.attributes)
    attributes_.emplace_back(attribute, options.time_quantum);
}

[[gnu::always_inline]] inline void EntryBuilder::enqueue_cost(const SampleView& view, uint32_t sample,
                                                              CodeDigest code, Cost cost) {
  events_[view.sample.event.index()].total += cost;
  if (sample == left_out) return;
  bool is_as_last = static_cast<bool>(last_set_);
  uint32_t* last = last_values_.data();
  for (AttributeInterner& attribute : attributes_) {
    const uint32_t value = attribute.intern(view);
    if (std::exchange(*last++, value) != value) is_as_last = false;
  }
  if (!is_as_last) last_set_ = sets_.intern(last_values_);

  if (queue_size_ == queued_.size()) [[unlikely]]
    queued_.resize(2 * queue_size_ + 1);
  Queued& queued = queued_[queue_size_++];
  const CodeDigest digest =
      options_.sums_samples ? code.with(pair_of(view.sample.event, last_set_)) : CodeDigest();
  recent_.prefetch(digest);
  queued.entry.event = view.sample.event;
  queued.entry.attributes = last_set_;
  queued.entry.cost = cost;
  queued.digest = digest;
  queued.sample = sample;
  queued.first_amount = static_cast<uint32_t>(queued_amounts_.size());
  for (const Metric* metric : options_.metrics)
    queued_amounts_.push_back(amount_of(*metric, view, cost.period));
}

void EntryBuilder::enqueue(const SampleView& view, uint32_t number, CodeDigest code) {
  const uint64_t period = view.sample.period;
  events_[view.sample.event.index()].sampled += {period, 1};
  if (counts_branches_) [[unlikely]]
    enqueue_branches(view, number, code);
  else
    enqueue_cost(view, number, code,
                 {options_.cost != nullptr ? amount_of(*options_.cost, view, period) : period, 1});
}

void EntryBuilder::enqueue_branches(SampleView view, uint32_t sample, CodeDigest code) {
  for (size_t index = 0; index < view.sample.branch_count(); ++index) {
    const perfdata::Branch branch = view.sample.branch(index);
    if (branch.from == RuntimeAddress() && branch.to == RuntimeAddress()) continue;  // an unused slot
    view.branch = &branch;
    enqueue_cost(view, sample, code, {1, 1});
  }
}

[[gnu::always_inline]] inline EntryBuilder::EntryId& EntryBuilder::first_with_code_of(const Entry& entry) {
  return entry.stack ? grown_slot(first_by_stack_, entry.stack.index())
                     : grown_slot(first_by_location_, entry.location.index());
}

[[gnu::always_inline]] inline EntryBuilder::EntryId EntryBuilder::find_or_add(const Entry& entry) {
  const EntryId fresh(entries_.size());
  const auto matches = [&](EntryId id) __attribute__((always_inline)) {
    const Entry& known = entries_[id.index()];
    return known.attributes == entry.attributes && known.location == entry.location &&
           known.event == entry.event && known.stack == entry.stack;
  };
  const auto takes = [&](EntryId & first) __attribute__((always_inline)) {
    if (!first) first = fresh;
    return first == fresh || matches(first);
  };
  if (EntryId& first = first_with_code_of(entry); takes(first)) return first;
  if (EntryId& first = grown_slot(first_by_set_, entry.attributes.index()); takes(first)) return first;
  return others_.find_or_add(hash_of(entry), fresh, matches);
}

// Each loop fetches what the next one reads.
void EntryBuilder::prefetch_entries() {
  for (const Queued& queued : queue()) prefetch_memory(&first_with_code_of(queued.entry));
  for (const Queued& queued : queue()) {
    const EntryId first = first_with_code_of(queued.entry);
    if (!first) continue;
    prefetch_memory(&entries_[first.index()]);
    others_.prefetch(hash_of(queued.entry));
  }
  for (const Queued& queued : queue())
    if (const EntryId other =
            first_with_code_of(queued.entry) ? others_.likely_id(hash_of(queued.entry)) : EntryId())
      prefetch_memory(&entries_[other.index()]);
}

[[gnu::always_inline]] inline void EntryBuilder::add_to(const Queued& queued) {
  const EntryId id = queued.id;
  entries_[id.index()].cost += queued.entry.cost;
  for (size_t amount = queued.first_amount; std::vector<uint64_t> & sums : sums_)
    sums[id.index()] += queued_amounts_[amount++];
}

std::span<const uint32_t> EntryBuilder::add_known() {
  unknown_samples_.clear();
  for (Queued& queued : queue()) {
    queued.id = recent_.find(queued.digest);
    if (queued.id) prefetch_memory(&entries_[queued.id.index()].cost);
  }
  size_t unknown = 0;
  for (const Queued& queued : queue()) {
    if (queued.id) {
      add_to(queued);
      continue;
    }
    // The branches of a sample follow each other.
    if (unknown_samples_.empty() || unknown_samples_.back() != queued.sample)
      unknown_samples_.push_back(queued.sample);
    queued_[unknown] = queued;
    queued_[unknown++].sample = static_cast<uint32_t>(unknown_samples_.size() - 1);
  }
  queue_size_ = unknown;
  return unknown_samples_;
}

void EntryBuilder::add_others(std::span<const LocationId> locations, std::span<const StackId> stacks,
                              std::span<const CodeDigest> digests) {
  for (Queued& queued : queue()) {
    queued.entry.location = locations[queued.sample];
    queued.entry.stack = stacks.empty() || counts_branches_ ? StackId() : stacks[queued.sample];
  }
  constexpr size_t entries_in_cache = 16 << 10;
  if (options_.sums_samples && entries_.size() > entries_in_cache) prefetch_entries();

  for (Queued& queued : queue()) {
    queued.id = options_.sums_samples ? find_or_add(queued.entry) : EntryId(entries_.size());
    if (queued.id.index() == entries_.size()) {
      entries_.emplace_back(queued.entry).cost = {};
      for (std::vector<uint64_t>& sums : sums_) sums.push_back(0);
    }
    add_to(queued);
    if (digests[queued.sample].value != 0) recent_.add(queued.digest, queued.id);
  }
  queue_size_ = 0;
  queued_amounts_.clear();
}

uint32_t EntryBuilder::add_prototype(const SampleView& view, LocationId location, StackId stack) {
  const CodeDigest none;
  enqueue_cost(view, 0, none, {1, 1});
  add_others({&location, 1}, {&stack, 1}, {&none, 1});
  return queued_[0].id.index();
}

Profile EntryBuilder::finish() {
  others_ = {};
  recent_ = {};
  for (std::vector<EntryId>* firsts : {&first_by_location_, &first_by_stack_, &first_by_set_})
    *firsts = std::vector<EntryId>();
  Profile profile{
      .events = std::move(events_), .attribute_set_count = sets_.size(), .entries = std::move(entries_)};
  for (AttributeInterner& attribute : attributes_) profile.attributes.push_back(attribute.finish(session_));
  const std::vector<uint32_t> sets = std::move(sets_).numbers();
  for (size_t column = 0; column < attributes_.size(); ++column) {
    std::vector<uint32_t>& by_set = profile.attributes[column].by_set;
    by_set.reserve(profile.attribute_set_count);
    for (size_t place = column; place < sets.size(); place += attributes_.size())
      by_set.push_back(sets[place]);
  }
  for (size_t metric = 0; metric < sums_.size(); ++metric)
    profile.metrics.push_back({std::string(options_.metrics[metric]->name), std::move(sums_[metric])});
  return profile;
}

}  // namespace perfsift::profile
