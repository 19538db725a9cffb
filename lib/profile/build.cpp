#include "profile/build.h"

#include <algorithm>

#include "profile/collector.h"
#include "profile/gap_counter.h"
#include "profile/merge.h"
#include "profile/ordered_stage.h"

namespace perfsift::profile {
namespace {

using symbols::Binary;

// Inflating a debug file takes one thread a while, during which the others must have work.
Workers::BackgroundTask preload_debug_info(std::span<const Location> locations, const Workers& workers,
                                           Workers::When when) {
  HashMap<const Binary*, FileOffset> one_of_each;
  for (const Location& location : locations)
    if (location.binary != nullptr) one_of_each.try_emplace(location.binary, location.offset);
  return workers.start(
      [one_of_each = std::move(one_of_each)](const std::stop_token& stop) {
        for (const auto& [binary, offset] : one_of_each)
          if (!stop.stop_requested() && binary->identity().kind == symbols::BinaryKind::File)
            source_line({binary}, {binary->elf_address(offset)});
      },
      when);
}

// One profile for each thread that took part. `preloader` is for the binaries of the first samples.
std::vector<Profile> collect(Session& session, const BuildOptions& options, const Workers& workers,
                             Workers::BackgroundTask& preloader) {
  const ReplayOptions replay{.wants_symbols = options.symbolize != Symbolize::Nothing,
                             .preloads_kernel = options.symbolize >= Symbolize::KernelIfItHasCode,
                             .preloads_only_with_code = options.symbolize != Symbolize::All,
                             .on_progress = options.on_progress};
  if (options.has_stage()) return collect_in_order(session, options, replay, workers);
  const SampleFilter filter(options.filter, session.header(), session.path());
  std::vector<std::unique_ptr<Collector>> collectors(workers.count());
  collectors[0] = std::make_unique<Collector>(session, options, filter);
  session.replay(workers, replay, [&](const Slice& slice, unsigned worker) {
    if (!collectors[worker]) collectors[worker] = std::make_unique<Collector>(session, options, filter);
    collectors[worker]->add(slice);
    constexpr size_t early_slice = 16;
    if (options.preloads_debug_info && slice.number == early_slice)
      preloader = preload_debug_info(collectors[worker]->locations(), workers, Workers::When::AThreadIsFree);
  });
  std::erase(collectors, nullptr);
  std::vector<Profile> parts(collectors.size());
  workers.for_each(parts.size(), [&](size_t index, unsigned) {
    parts[index] = std::exchange(collectors[index], nullptr)->finish();
  });
  const perfdata::Statistics statistics = session.reader().statistics();
  for (size_t event = 0; event < statistics.events.size(); ++event)
    parts[0].events[event].throttled_samples = statistics.events[event].throttling.missed_samples;
  return parts;
}

// The locations of one binary are together, so threads open different binaries at once. The kernel comes
// last: another thread has been reading its symbols meanwhile.
void find_places(Profile& profile, const Workers& workers, FunctionRef<bool(const Location&)> is_wanted) {
  std::vector<std::pair<size_t, size_t>> runs;
  for (size_t index = 0; index < profile.locations.size(); ++index) {
    // A JIT's names are many and take no lock, so threads share them.
    const Binary* binary = profile.locations[index].binary;
    if (index == 0 || binary != profile.locations[index - 1].binary ||
        (index % (4 << 10) == 0 && binary != nullptr && binary->identity().kind == symbols::BinaryKind::Jit))
      runs.emplace_back(index, index);
    ++runs.back().second;
  }
  std::ranges::sort(runs, {}, [&](const auto& run) {
    return std::pair{profile.locations[run.first].mode == CpuMode::Kernel, ~(run.second - run.first)};
  });
  workers.for_each(runs.size(), [&](size_t run, unsigned) {
    // From the top, so that a list that is still being read in address order is waited for once.
    for (size_t index = runs[run].second; index-- > runs[run].first;)
      if (is_wanted(profile.locations[index])) profile.places[index] = find_place(profile.locations[index]);
  });
}

// `stack_starts` part the stacks into trees that share no node.
void count_gaps(Profile& profile, std::span<const size_t> entries_by_source,
                std::span<const size_t> stack_starts, size_t max_stack,
                FunctionRef<bool(const Location&)> has_place, const Workers& workers) {
  GapCounter gaps(max_stack);
  std::vector<LocationGaps> by_location(profile.locations.size());
  workers.for_each_range(by_location.size(), [&](size_t begin, size_t end, unsigned) {
    GapCounter::Memo last;
    for (size_t index = begin; index < end; ++index)
      by_location[index] =
          gaps.judge(profile.locations[index],
                     has_place(profile.locations[index]) ? &profile.places[index] : nullptr, last);
  });
  std::vector<StackGaps> by_stack(profile.stacks.size());
  workers.for_each(stack_starts.size() - 1, [&](size_t part, unsigned) {
    constexpr size_t lead = 16;
    const size_t end = stack_starts[part + 1];
    for (size_t index = stack_starts[part]; index < end; ++index) {
      const StackNode& later = profile.stacks[std::min(index + lead, end - 1)];
      prefetch_memory(&by_location[later.location.index()]);
      if (later.caller) prefetch_memory(&by_stack[later.caller.index()]);
      const auto [location, caller] = profile.stacks[index];
      by_stack[index] =
          with_callee(caller ? by_stack[caller.index()] : StackGaps(), by_location[location.index()]);
    }
  });

  std::span<const Entry> rest = profile.entries;
  // A stage's samples are not alike: one may be most of the time.
  const bool is_by_time = profile.events[0].event.type == perfdata::EventType::Derived;
  for (size_t source = 0; source < profile.sources.size(); ++source) {
    const std::span<const Entry> entries = rest.first(entries_by_source[source]);
    rest = rest.subspan(entries.size());
    PerWorker<GapTally> tallies(workers);
    workers.for_each_range(entries.size(), [&](size_t begin, size_t end, unsigned worker) {
      GapTally& tally = tallies.get(worker);
      for (const Entry& entry : entries.subspan(begin, end - begin))
        tally.add(entry.event, by_location[entry.location.index()].own,
                  entry.stack && profile.has_stacks ? by_stack[entry.stack.index()] : StackGaps(),
                  is_by_time ? entry.cost.period : entry.cost.samples);
    });
    tallies.for_each([&](const GapTally& tally) {
      gaps.add_to(profile.sources[source].coverage, tally,
                  [&](EventId event) -> const perfdata::Event& { return profile[event].event; });
    });
  }
}

// A cut mark has its cause for an offset. Once the gaps are counted, all marks are one frame.
void unite_cut_marks(Profile& profile) {
  const auto is_mark = [](const Location& location) { return location.role == Location::Role::CutMark; };
  // They have no binary, and so are among the first locations.
  const auto has_no_binary = [](const Location& location) { return location.binary == nullptr; };
  const std::span unmapped(profile.locations.begin(),
                           std::ranges::partition_point(profile.locations, has_no_binary));
  const auto first = std::ranges::find_if(unmapped, is_mark);
  if (first == unmapped.end()) return;
  first->offset = {};
  for (StackNode& node : profile.stacks)
    if (node.location.index() < unmapped.size() && is_mark(profile[node.location]))
      node.location = LocationId(static_cast<size_t>(first - unmapped.begin()));
}

}  // namespace

bool BuildOptions::counts_branches() const {
  return std::ranges::any_of(attributes, &Attribute::is_of_branch);
}

Profile build(std::span<const std::shared_ptr<Session>> sessions, const BuildOptions& options,
              const Workers& workers) {
  std::vector<std::vector<Profile>> parts_by_session(sessions.size());
  std::vector<Workers::BackgroundTask> early_preloaders(sessions.size());
  workers.for_each(sessions.size(), [&](size_t index, unsigned) {
    parts_by_session[index] = collect(*sessions[index], options, workers, early_preloaders[index]);
  });
  const Workers::BackgroundTask preloader =
      options.preloads_debug_info
          ? preload_debug_info(parts_by_session[0][0].locations, workers, Workers::When::AtOnce)
          : nullptr;

  Profile whole{.has_stacks = options.stacks};
  std::vector<Profile> parts;
  std::vector<size_t> entries_by_source(sessions.size());
  std::vector<size_t> stack_starts = {0};
  for (size_t index = 0; index < sessions.size(); ++index) {
    Coverage& coverage = whole.sources.emplace_back(Profile::Source{sessions[index]}).coverage;
    for (Profile& part : parts_by_session[index]) {
      coverage.damaged_samples += part.sources[0].coverage.damaged_samples;
      entries_by_source[index] += part.entries.size();
      stack_starts.push_back(stack_starts.back() + part.stacks.size());
      std::ranges::move(part.warnings, std::back_inserter(whole.warnings));
      parts.push_back(std::move(part));
    }
  }
  merge(whole, std::move(parts), workers);

  const auto wants_place = [&](const Location& location) {
    if (options.symbolize == Symbolize::All) return true;
    if (location.mode != CpuMode::Kernel) return options.symbolize != Symbolize::Nothing;
    return options.symbolize == Symbolize::KernelIfItHasCode && !is_kernel_with_only_names(location.binary);
  };
  whole.places.resize(whole.locations.size());
  if (options.symbolize != Symbolize::Nothing) find_places(whole, workers, wants_place);
  count_gaps(whole, entries_by_source, stack_starts, options.max_stack, wants_place, workers);
  unite_cut_marks(whole);
  return whole;
}

void find_kernel_places(Profile& profile, const Workers& workers) {
  find_places(profile, workers, [](const Location& location) { return location.mode == CpuMode::Kernel; });
}

}  // namespace perfsift::profile
