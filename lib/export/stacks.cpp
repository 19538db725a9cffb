#include "export/stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/escape.h"
#include "base/hash.h"
#include "base/radix_sort.h"
#include "base/text.h"
#include "base/tree_interner.h"
#include "perfdata/open.h"
#include "profile/task_attributes.h"
#include "waits/attributes.h"

namespace perfsift::exports {
namespace {

using profile::Entry;
using profile::Profile;

// Fills `innermost` with a call for each of `stacks`. They go in groups, so that their lookups overlap.
std::vector<Call> merge_equal_paths(const std::vector<profile::StackNode>& stacks, const Code& code,
                                    std::vector<CallId>& innermost) {
  constexpr size_t group_size = 128;
  TreeInterner<Call, CallId> tree(stacks.size());
  innermost.resize(stacks.size());
  std::vector<uint32_t> hashes_by_stack(stacks.size());
  std::array<std::span<const SiteId>, group_size> sites;
  std::vector<uint32_t> hashes;  // of the group's sites
  for (size_t first = 0; first < stacks.size(); first += group_size) {
    const std::span group = std::span(stacks).subspan(first, std::min(stacks.size() - first, group_size));
    for (size_t index = 0; const auto [location, caller] : group) {
      prefetch_memory((sites[index++] = code.sites_of(location)).data());
      if (!caller) continue;
      prefetch_memory(&hashes_by_stack[caller.index()]);
      prefetch_memory(&innermost[caller.index()]);
    }
    hashes.clear();
    for (size_t index = 0; index < group.size(); ++index) {
      const profile::StackId caller = group[index].caller;
      uint32_t hash = caller ? hashes_by_stack[caller.index()] : 0;
      if (caller) tree.prefetch_child_of(innermost[caller.index()]);
      for (const SiteId site : sites[index]) {
        hash = static_cast<uint32_t>(hash_mix(uint64_t{~hash} << 32, site.index()));
        tree.prefetch_slot(hashes.emplace_back(hash));
      }
      hashes_by_stack[first + index] = hash;
    }
    for (const uint32_t hash : hashes) tree.prefetch_node(hash);
    for (size_t index = 0, next_hash = 0; index < group.size(); ++index) {
      CallId call = group[index].caller ? innermost[group[index].caller.index()] : CallId();
      for (const SiteId site : sites[index]) call = tree.intern({call, site}, hashes[next_hash++]);
      innermost[first + index] = call;
    }
  }
  return std::move(tree).nodes();
}

// The place of each call when they are listed depth first, callees in the order of their sites. It needs no
// walk of the tree: a call's place is its caller's, plus one, plus the sizes of its earlier siblings'
// subtrees. Callers come first in `calls`, so one pass backward gives the sizes and one forward the places.
std::vector<CallId> depth_first_places(const std::vector<Call>& calls, const Workers& workers) {
  std::vector<uint32_t> sizes(calls.size(), 1);
  for (size_t index = calls.size(); index-- > 0;)
    if (const CallId caller = calls[index].caller) sizes[caller.index()] += sizes[index];

  std::vector<std::pair<SiteId, uint32_t>> by_site;
  by_site.reserve(calls.size());
  for (const Call& call : calls) by_site.emplace_back(call.site, by_site.size());
  radix_sort(
      by_site, [](const auto& item) { return uint64_t{item.first.index()}; }, workers);

  // First each call's distance from its caller, which is the size of its earlier siblings.
  std::vector<CallId> places(calls.size());
  std::vector<uint32_t> taken(calls.size(), 1);
  uint32_t taken_by_roots = 0;
  for (const auto& [site, index] : by_site) {
    uint32_t& distance = calls[index].caller ? taken[calls[index].caller.index()] : taken_by_roots;
    places[index] = CallId(std::exchange(distance, distance + sizes[index]));
  }
  for (size_t index = 0; index < calls.size(); ++index)
    if (const CallId caller = calls[index].caller)
      places[index] = CallId(places[index].index() + places[caller.index()].index());
  return places;
}

void sort_and_sum(std::vector<Sample>& samples, const Workers& workers) {
  std::vector<Sample> room;
  const auto sort_by = [&](const auto& key_of) { radix_sort(samples, key_of, workers, room); };
  sort_by([](const Sample& sample) { return uint64_t{sample.stack.index()}; });
  sort_by([](const Sample& sample) { return sample.time; });
  sort_by([](const Sample& sample) { return uint64_t{sample.thread.index()}; });
  const auto key_of = [](const Sample& sample) { return std::tie(sample.thread, sample.time, sample.stack); };
  size_t count = 0;
  for (const Sample& sample : samples) {
    if (count > 0 && key_of(samples[count - 1]) == key_of(sample)) {
      samples[count - 1].cost += sample.cost;
    } else {
      samples[count++] = sample;
    }
  }
  samples.resize(count);
}

}  // namespace

Stacks::Stacks(Profile profile, const profile::Naming& naming, Granularity granularity,
               const Workers& workers)
    : profile_(std::move(profile)), code_(profile_, granularity, naming, workers) {
  profile_.frames = {};
  collect_samples(granularity != Granularity::Name, workers);
}

std::string Stacks::title() const {
  const std::string first(base_name(profile_.header().file.packed_name.value_or(
      perfdata::display_name(profile_.sources[0].session->path()))));
  return profile_.sources.size() == 1 ? first
                                      : fmt::format("{} and {} more", first, profile_.sources.size() - 1);
}

std::vector<std::string> Stacks::warnings() const {
  std::vector<std::string> gaps = profile_.gaps();
  // An export is the same wherever its recording lies, and from a pack of it.
  const std::string path = perfdata::display_name(profile_.sources[0].session->path());
  for (std::string& gap : gaps)
    if (profile_.sources.size() == 1 && gap.starts_with(path + ": ")) gap.replace(0, path.size(), title());
  return as_warnings(std::move(gaps));
}

std::vector<std::string> as_warnings(std::vector<std::string> gaps) {
  for (std::string& gap : gaps) gap = "Warning: " + printable(gap);
  return gaps;
}

std::vector<uint8_t> Stacks::sampled_calls() const {
  std::vector<uint8_t> is_sampled(calls_.size());
  for (const Series& series : series_)
    for (const Sample& sample : series.samples) is_sampled[sample.stack.index()] = 1;
  for (size_t index = calls_.size(); index-- > 0;)
    if (is_sampled[index] != 0 && calls_[index].caller) is_sampled[calls_[index].caller.index()] = 1;
  return is_sampled;
}

bool Stacks::has_states() const {
  return profile_.values_of(waits::state_attribute) != nullptr &&
         profile_.values_of(waits::wait_attribute) != nullptr;
}

// Returns the thread of each attribute set.
std::vector<ThreadId> Stacks::collect_threads(bool with_ids) {
  using Key = std::tuple<int32_t, int32_t, std::string_view, std::string_view, std::string_view, std::string>;
  std::map<Key, ThreadId> known;
  std::vector<const ThreadId*> slots;
  const profile::AttributeValues& commands = *profile_.values_of(profile::command_attribute);
  const profile::AttributeValues* threads = profile_.values_of(profile::thread_attribute);
  const profile::AttributeValues* processes = profile_.values_of(profile::process_attribute);
  slots.reserve(profile_.attribute_set_count);
  for (size_t index = 0; index < profile_.attribute_set_count; ++index) {
    const profile::AttributeSetId set(index);
    slots.push_back(
        &known[with_ids ? Key(processes->number_of(set), threads->number_of(set), commands.text_of(set),
                              threads->text_of(set), processes->text_of(set),
                              has_states() ? waits::describe_waiting(profile_, set) : "")
                        : Key(-1, -1, commands.text_of(set), "", "", "")]);
  }
  for (auto& [key, id] : known) {
    const auto& [pid, tid, comm, name, process_name, waiting] = key;
    id = ThreadId(threads_.size());
    threads_.push_back({pid, tid, printable(comm), printable(name), printable(process_name), waiting});
  }
  std::vector<ThreadId> ids;
  ids.reserve(slots.size());
  for (const ThreadId* slot : slots) ids.push_back(*slot);
  return ids;
}

// Returns the innermost call of each of the profile's stacks.
std::vector<CallId> Stacks::collect_calls(const Workers& workers) {
  std::vector<CallId> ids;
  const std::vector<Call> calls = merge_equal_paths(std::exchange(profile_.stacks, {}), code_, ids);
  const std::vector<CallId> places = depth_first_places(calls, workers);
  calls_.resize(calls.size());
  for (size_t index = 0; index < calls.size(); ++index) {
    const auto [caller, site] = calls[index];
    calls_[places[index].index()] = {caller ? places[caller.index()] : CallId(), site};
  }
  for (CallId& id : ids) id = places[id.index()];
  return ids;
}

void Stacks::collect_samples(bool with_ids, const Workers& workers) {
  const std::vector<ThreadId> threads = collect_threads(with_ids);
  const std::vector<CallId> calls = collect_calls(workers);
  std::vector<Series> by_event(profile_.events.size());
  for (size_t index = 0; index < by_event.size(); ++index)
    by_event[index].samples.reserve(
        std::min<size_t>(profile_.entries.size(), profile_.events[index].total.samples));
  const profile::MetricSums* times = profile_.sums_of(sample_time.name);
  const bool lasts = times != nullptr && has_states();
  for (size_t index = 0; const Entry& entry : std::exchange(profile_.entries, {})) {
    Series& series = by_event[entry.event.index()];
    series.samples.push_back({threads[entry.attributes.index()], calls[entry.stack.index()],
                              times != nullptr ? times->by_entry[index++] : 0, entry.cost});
    series.total += entry.cost;
  }

  profile_.metrics.clear();

  std::map<std::string_view, size_t> uses;
  for (size_t index = 0; index < by_event.size(); ++index) {
    const profile::EventProfile& event = profile_.events[index];
    if (event.total.samples == 0) continue;
    Series& series = series_.emplace_back(std::move(by_event[index]));
    series.name = printable(event.event.name);
    if (const size_t use = ++uses[event.event.name]; use > 1) series.name += fmt::format(" #{}", use);
    series.is_time = event.is_time();
    series.is_cpu_time = event.event.is_timer();
    series.has_stretches = lasts;
    sort_and_sum(series.samples, workers);
  }
}

}  // namespace perfsift::exports
