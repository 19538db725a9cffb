#include "dwarf/range_map.h"

#include <algorithm>
#include <queue>

namespace perfsift::dwarf {

RangeMap::RangeMap(std::vector<Entry> ranges, OnOverlap rule) {
  std::ranges::sort(ranges, {}, &Entry::start);
  const auto loses = [rule](const Entry& a, const Entry& b) {
    return rule == OnOverlap::HighestWins ? a.value < b.value : a.value > b.value;
  };
  std::priority_queue<Entry, std::vector<Entry>, decltype(loses)> open(loses);
  entries_.reserve(ranges.size());

  ElfAddress position;
  for (auto next = ranges.begin(); next != ranges.end() || !open.empty();) {
    if (open.empty()) position = next->start;
    for (; next != ranges.end() && next->start <= position; ++next) open.push(*next);
    while (!open.empty() && open.top().end <= position) open.pop();
    if (open.empty()) continue;

    const Entry& winner = open.top();
    const ElfAddress end = next == ranges.end() ? winner.end : std::min(winner.end, next->start);
    if (!entries_.empty() && entries_.back().end == position && entries_.back().value == winner.value)
      entries_.back().end = end;
    else
      entries_.push_back({{position, end}, winner.value});
    position = end;
  }
}

const RangeMap::Entry* RangeMap::at_or_after(ElfAddress address) const {
  const auto entry = std::ranges::upper_bound(entries_, address, {}, &Entry::end);
  return entry == entries_.end() ? nullptr : &*entry;
}

}  // namespace perfsift::dwarf
