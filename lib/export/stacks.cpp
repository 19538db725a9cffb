#include "export/stacks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/child_index.h"
#include "base/escape.h"
#include "base/hash.h"
#include "base/radix_sort.h"
#include "report/classifier.h"

namespace perfsift::exports {
namespace {

using profile::Entry;
using profile::Profile;

void drop_filtered_entries(Profile& profile, const report::Options& options, const Workers& workers) {
  const bool needs_parent = options.exclude_other && !options.parent_pattern.empty();
  if (options.filter.keeps_all() && !options.hide_unresolved && !needs_parent) return;
  const report::Plan plan{.options = options, .dimensions = profile.dimensions};
  const report::Classifier classifier(profile, plan, workers);
  std::erase_if(profile.entries,
                [&](const Entry& entry) { return !classifier.keeps_sample(classifier.origin_of(entry)); });
}

// Readers give a sample's own cost to its innermost frame. But a recording may have no call chains, or
// only the user's part of them, and a precise sample's chain may start a few instructions later.
void end_stacks_at_samples(Profile& profile) {
  for (Entry& entry : profile.entries) {
    if (entry.stack) {
      const profile::StackNode innermost = profile[entry.stack];
      if (innermost.location == entry.location) continue;
      const symbols::Symbol* symbol = profile.place(entry.location).symbol;
      if (symbol != nullptr && symbol == profile.place(innermost.location).symbol)
        entry.stack = innermost.caller;
    }
    profile.stacks.push_back({entry.location, entry.stack});
    entry.stack = profile::StackId(profile.stacks.size() - 1);
  }
}

Profile prepared(Profile profile, const report::Options& options, const Workers& workers) {
  drop_filtered_entries(profile, options, workers);
  end_stacks_at_samples(profile);
  return profile;
}

// The place of each call when they are listed depth first, callees in the order of their sites.
std::vector<CallId> depth_first_places(const std::vector<Call>& calls) {
  std::vector<uint32_t> sizes(calls.size(), 1);
  for (size_t index = calls.size(); index-- > 0;)
    if (const CallId caller = calls[index].caller) sizes[caller.index()] += sizes[index];

  std::vector<std::pair<SiteId, uint32_t>> by_site;
  by_site.reserve(calls.size());
  for (const Call& call : calls) by_site.emplace_back(call.site, by_site.size());
  radix_sort(by_site, [](const auto& item) { return uint64_t{item.first.index()}; });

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

void sort_and_sum(std::vector<Sample>& samples) {
  radix_sort(samples, [](const Sample& sample) { return uint64_t{sample.stack.index()}; });
  radix_sort(samples, [](const Sample& sample) { return sample.time; });
  radix_sort(samples, [](const Sample& sample) { return uint64_t{sample.thread.index()}; });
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

Stacks::Stacks(Profile profile, const report::Options& options, Grain grain, const Workers& workers)
    : profile_(prepared(std::move(profile), options, workers)),
      code_(profile_, grain, options.inline_frames, options.naming, workers) {
  collect_samples(options.memory);
}

// Returns the thread of each context.
std::vector<ThreadId> Stacks::collect_threads() {
  using Key = std::tuple<int32_t, int32_t, std::string_view, std::string_view, std::string_view>;
  std::map<Key, ThreadId> known;
  std::vector<const ThreadId*> slots;
  slots.reserve(profile_.contexts.size());
  for (const profile::Context& context : profile_.contexts)
    slots.push_back(
        &known[{context.pid, context.tid, context.comm, context.thread_name, context.process_name}]);
  for (auto& [key, id] : known) {
    const auto& [pid, tid, comm, name, process_name] = key;
    id = ThreadId(threads_.size());
    threads_.push_back({pid, tid, printable(comm), printable(name), printable(process_name)});
  }
  std::vector<ThreadId> ids;
  ids.reserve(slots.size());
  for (const ThreadId* slot : slots) ids.push_back(*slot);
  return ids;
}

// Returns the innermost call of each of the profile's stacks.
std::vector<CallId> Stacks::collect_calls() {
  std::vector<Call> calls;
  calls.reserve(profile_.stacks.size());
  ChildIndex<CallId> callees(profile_.stacks.size());
  const auto callee = [&](CallId caller, SiteId site) {
    const CallId call = callees.find_or_add(caller, site.index(), CallId(calls.size()));
    if (call.index() == calls.size()) calls.push_back({caller, site});
    return call;
  };
  std::vector<CallId> ids;
  ids.reserve(profile_.stacks.size());
  for (const profile::StackNode& node : std::exchange(profile_.stacks, {})) {
    CallId call = node.caller ? ids[node.caller.index()] : CallId();
    for (const SiteId site : code_.sites_of(node.location)) call = callee(call, site);
    ids.push_back(call);
  }

  callees = ChildIndex<CallId>();
  const std::vector<CallId> places = depth_first_places(calls);
  calls_.resize(calls.size());
  for (size_t index = 0; index < calls.size(); ++index) {
    const auto [caller, site] = calls[index];
    calls_[places[index].index()] = {caller ? places[caller.index()] : CallId(), site};
  }
  for (CallId& id : ids) id = places[id.index()];
  return ids;
}

void Stacks::collect_samples(bool cost_is_weight) {
  const std::vector<ThreadId> threads = collect_threads();
  const std::vector<CallId> calls = collect_calls();
  std::vector<Series> by_event(profile_.events.size());
  for (size_t index = 0; index < by_event.size(); ++index)
    by_event[index].samples.reserve(
        std::min<size_t>(profile_.entries.size(), profile_.events[index].total.samples));
  for (const Entry& entry : std::exchange(profile_.entries, {})) {
    const profile::Context& context = profile_[entry.context];
    Series& series = by_event[context.event.index()];
    series.samples.push_back(
        {threads[entry.context.index()], calls[entry.stack.index()], entry.time, entry.cost});
    series.total += entry.cost;
  }

  std::map<std::string_view, size_t> uses;
  for (size_t index = 0; index < by_event.size(); ++index) {
    const profile::EventProfile& event = profile_.events[index];
    if (event.total.samples == 0) continue;
    Series& series = series_.emplace_back(std::move(by_event[index]));
    series.name = printable(event.event.name);
    if (const size_t use = ++uses[event.event.name]; use > 1) series.name += fmt::format(" #{}", use);
    series.is_time = event.event.is_timer() && !cost_is_weight;
    sort_and_sum(series.samples);
  }
}

}  // namespace perfsift::exports
