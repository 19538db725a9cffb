#include "dwarf/range_map.h"

#include <gtest/gtest.h>

#include <random>

namespace perfsift::dwarf {
namespace {

TEST(RangeMap, EqualsASearchOfAllRanges) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<RangeMap::Entry> ranges(random() % 10);
    for (RangeMap::Entry& range : ranges)
      range = {{ElfAddress(random() % 40), ElfAddress(random() % 40)}, static_cast<uint32_t>(random() % 6)};
    const bool highest = round % 2 == 0;
    const RangeMap map(ranges, highest ? RangeMap::OnOverlap::HighestWins : RangeMap::OnOverlap::LowestWins);

    for (ElfAddress address; address.value <= 40; address = address + 1) {
      int64_t expected = -1;
      for (const RangeMap::Entry& range : ranges)
        if (range.contains(address) && (expected < 0 || (range.value > expected) == highest))
          expected = range.value;
      const RangeMap::Entry* found = map.at(address);
      ASSERT_EQ(found ? int64_t{found->value} : -1, expected);
    }
  }
}

}  // namespace
}  // namespace perfsift::dwarf
