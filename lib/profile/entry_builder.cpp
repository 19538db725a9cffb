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

[[gnu::always_inline]] inline EntryBuilder::EntryId EntryBuilder::find_or_add(const Entry& entry) {
  const EntryId fresh(entries_.size());
  const auto matches = [&](EntryId id) {
    const Entry& known = entries_[id.index()];
    return known.attributes == entry.attributes && known.location == entry.location &&
           known.event == entry.event && known.stack == entry.stack;
  };
  const auto first_of = [&](std::vector<EntryId> & firsts, size_t slot) __attribute__((always_inline)) {
    if (slot >= firsts.size()) [[unlikely]]
      firsts.resize(slot + 1024);
    if (!firsts[slot]) firsts[slot] = fresh;
    return firsts[slot] == fresh || matches(firsts[slot]) ? firsts[slot] : EntryId();
  };
  if (const EntryId id = entry.stack ? first_of(first_by_stack_, entry.stack.index())
                                     : first_of(first_by_location_, entry.location.index()))
    return id;
  if (const EntryId id = first_of(first_by_set_, entry.attributes.index())) return id;
  return others_.find_or_add(
      hash_mix(hash_mix(0, pair_of(entry.event, entry.attributes)), pair_of(entry.stack, entry.location)),
      fresh, matches);
}

[[gnu::always_inline]] inline size_t EntryBuilder::add_cost(const SampleView& view, LocationId location,
                                                            StackId stack, Cost cost) {
  events_[view.sample.event.index()].total += cost;
  if (!location) return 0;
  bool is_as_last = static_cast<bool>(last_set_);
  uint32_t* last = last_values_.data();
  for (AttributeInterner& attribute : attributes_) {
    const uint32_t value = attribute.intern(view);
    if (std::exchange(*last++, value) != value) is_as_last = false;
  }
  if (!is_as_last) last_set_ = sets_.intern(last_values_);

  const Entry entry{view.sample.event, last_set_, location, stack};
  const size_t index = options_.sums_samples ? find_or_add(entry).index() : entries_.size();
  if (index == entries_.size()) {
    entries_.push_back(entry);
    for (std::vector<uint64_t>& sums : sums_) sums.push_back(0);
  }
  entries_[index].cost += cost;
  for (size_t metric = 0; metric < sums_.size(); ++metric)
    sums_[metric][index] += amount_of(*options_.metrics[metric], view, cost.period);
  return index;
}

void EntryBuilder::add(const SampleView& view, LocationId location, StackId stack) {
  const uint64_t period = view.sample.period;
  events_[view.sample.event.index()].sampled += {period, 1};
  if (counts_branches_) [[unlikely]] {
    add_branches(view, location);
    return;
  }
  add_cost(view, location, stack,
           {options_.cost != nullptr ? amount_of(*options_.cost, view, period) : period, 1});
}

uint32_t EntryBuilder::add_prototype(const SampleView& view, LocationId location, StackId stack) {
  return static_cast<uint32_t>(add_cost(view, location, stack, {1, 1}));
}

void EntryBuilder::add_branches(SampleView view, LocationId location) {
  for (size_t index = 0; index < view.sample.branch_count(); ++index) {
    const perfdata::Branch branch = view.sample.branch(index);
    if (branch.from == RuntimeAddress() && branch.to == RuntimeAddress()) continue;  // an unused slot
    view.branch = &branch;
    add_cost(view, location, {}, {1, 1});
  }
}

Profile EntryBuilder::finish() {
  others_ = {};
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
