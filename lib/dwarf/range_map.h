#pragma once

#include <vector>

#include "base/address.h"

namespace perfsift::dwarf {

struct AddressRange {
  ElfAddress start;
  ElfAddress end;

  bool contains(ElfAddress address) const { return start <= address && address < end; }
};

// Maps addresses to numbers, from ranges that may overlap in any way.
class RangeMap {
 public:
  struct Entry : AddressRange {
    uint32_t value = 0;
  };
  enum class OnOverlap : uint8_t { LowestWins, HighestWins };

  // Where to stop collecting: entries can share one long list of ranges, which would multiply its size.
  static constexpr size_t most_ranges = 1 << 21;

  RangeMap() = default;
  RangeMap(std::vector<Entry> ranges, OnOverlap rule);

  const Entry* at(ElfAddress address) const {
    const Entry* entry = at_or_after(address);
    return entry && entry->start <= address ? entry : nullptr;
  }
  const Entry* at_or_after(ElfAddress address) const;

 private:
  std::vector<Entry> entries_;  // sorted and disjoint
};

}  // namespace perfsift::dwarf
