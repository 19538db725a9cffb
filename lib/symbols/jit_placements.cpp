// The starts and ends of all placements cut memory into stretches, each of which any placement covers wholly
// or not at all. A stretch lists its placements by time, so a look-up is one binary search by address and one
// by time, however often the JIT has reused that memory.

#include "symbols/jit_placements.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"

namespace perfsift::symbols {

JitPlacements::JitPlacements(std::vector<Placement> placements, size_t most_entries)
    : placements_(std::move(placements)) {
  // Threads take the time first, and then their turn at the file.
  if (!std::ranges::is_sorted(placements_, {}, &Placement::time))
    std::ranges::stable_sort(placements_, {}, &Placement::time);
  bounds_.reserve(2 * placements_.size());
  for (const Placement& placement : placements_)
    bounds_.insert(bounds_.end(), {placement.start, placement.start + placement.size});
  std::ranges::sort(bounds_);
  bounds_.erase(std::ranges::unique(bounds_).begin(), bounds_.end());

  std::vector<size_t> first_stretches;
  first_stretches.reserve(placements_.size());
  const auto for_each_stretch = [&](size_t number, const auto& visit) {
    const RuntimeAddress end = placements_[number].start + placements_[number].size;
    for (size_t stretch = first_stretches[number]; bounds_[stretch] < end; ++stretch) visit(stretch);
  };
  first_entries_.resize(bounds_.size() + 1);
  for (size_t number = 0, total = 0; number < placements_.size(); ++number) {
    first_stretches.push_back(std::ranges::lower_bound(bounds_, placements_[number].start) - bounds_.begin());
    for_each_stretch(number, [&](size_t stretch) {
      ++first_entries_[stretch];
      ++total;
    });
    if (total > most_entries) fail("it moves code over other code far more often than any runtime does");
  }
  // Each list is filled from its end, which leaves its start in place of that end.
  std::partial_sum(first_entries_.begin(), first_entries_.end(), first_entries_.begin());
  entries_.resize(first_entries_.back());
  for (size_t number = placements_.size(); number-- > 0;)
    for_each_stretch(
        number, [&](size_t stretch) { entries_[--first_entries_[stretch]] = static_cast<uint32_t>(number); });
}

std::span<const uint32_t> JitPlacements::history_of(RuntimeAddress address) const {
  const size_t next = std::ranges::upper_bound(bounds_, address) - bounds_.begin();
  if (next == 0) return {};
  return std::span(entries_).subspan(first_entries_[next - 1],
                                     first_entries_[next] - first_entries_[next - 1]);
}

const JitPlacements::Placement* JitPlacements::at(RuntimeAddress address, uint64_t time) const {
  const std::span<const uint32_t> history = history_of(address);
  const auto next =
      std::ranges::upper_bound(history, time, {}, [&](uint32_t number) { return placements_[number].time; });
  return next != history.begin() ? &placements_[next[-1]] : nullptr;
}

JitPlacements::Period JitPlacements::period_at(uint64_t time) const {
  const auto next = std::ranges::upper_bound(placements_, time, {}, &Placement::time);
  return {next != placements_.begin() ? next[-1].time : 0,
          next != placements_.end() ? next->time : UINT64_MAX};
}

}  // namespace perfsift::symbols
