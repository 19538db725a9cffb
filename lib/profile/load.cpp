#include "profile/load.h"

#include <algorithm>

#include "profile/collector.h"
#include "profile/merge.h"

namespace perfsift::profile {
namespace {

using symbols::Binary;

// One profile for each thread that took part.
std::vector<Profile> collect(Profile::Source& source, Session& session, const LoadOptions& options,
                             const Workers& workers) {
  const SampleFilter filter(options.filter, session.header(), session.path());
  std::vector<std::unique_ptr<Collector>> collectors(workers.count());
  collectors[0] = std::make_unique<Collector>(session, options, filter);
  session.replay(workers, {.wants_symbols = options.dimensions.symbols, .on_progress = options.on_progress},
                 [&](const Slice& slice, unsigned worker) {
                   if (!collectors[worker])
                     collectors[worker] = std::make_unique<Collector>(session, options, filter);
                   collectors[worker]->add(slice);
                 });
  std::vector<Profile> parts;
  for (std::unique_ptr<Collector>& collector : collectors) {
    if (!collector) continue;
    source.coverage.add(collector->coverage());
    parts.push_back(std::exchange(collector, nullptr)->finish());
  }
  return parts;
}

// Inflating a debug file takes one thread a while, and merging the parts leaves the others idle.
std::jthread preload_debug_info(std::span<const Location> locations) {
  HashMap<const Binary*, FileOffset> one_of_each;
  for (const Location& location : locations)
    if (location.binary != nullptr) one_of_each.try_emplace(location.binary, location.offset);
  return std::jthread([one_of_each = std::move(one_of_each)](const std::stop_token& stop) {
    for (const auto& [binary, offset] : one_of_each)
      if (!stop.stop_requested() && binary->identity().kind == symbols::BinaryKind::File)
        source_line({binary}, {binary->elf_address(offset)});
  });
}

}  // namespace

// The locations of one binary are together, so threads open different binaries at once. The kernel comes
// last: another thread has been reading its symbols meanwhile.
void find_places(Profile& profile, const Workers& workers, FunctionRef<bool(const Location&)> is_wanted) {
  std::vector<std::pair<size_t, size_t>> runs;
  for (size_t index = 0; index < profile.locations.size(); ++index) {
    if (index == 0 || profile.locations[index].binary != profile.locations[index - 1].binary)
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

Profile load(std::span<const std::shared_ptr<Session>> sessions, const LoadOptions& options,
             const Workers& workers) {
  Profile whole{.dimensions = options.dimensions};
  for (const std::shared_ptr<Session>& session : sessions) whole.sources.push_back({session});
  std::vector<std::vector<Profile>> parts_by_session(sessions.size());
  const Workers share = workers.share_among(sessions.size());
  workers.for_each(sessions.size(), [&](size_t index, unsigned) {
    parts_by_session[index] = collect(whole.sources[index], *sessions[index], options, share);
  });

  std::jthread preloader;
  if (options.preloads_debug_info && workers.may_add_thread())
    preloader = preload_debug_info(parts_by_session[0][0].locations);

  std::vector<Profile> parts;
  for (std::vector<Profile>& of_session : parts_by_session)
    std::ranges::move(of_session, std::back_inserter(parts));
  merge(whole, std::move(parts));
  whole.places.resize(whole.locations.size());
  if (options.dimensions.symbols) find_places(whole, workers, [](const Location&) { return true; });
  return whole;
}

}  // namespace perfsift::profile
