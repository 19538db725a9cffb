#pragma once

#include "elf/file.h"

namespace perfsift::elf {

// The code that one FDE describes: a function, or a part that the compiler split off.
struct FrameRange {
  ElfAddress start;
  uint64_t size = 0;
};

// From .eh_frame, sorted by start. A damaged table gives the entries before the damage.
std::vector<FrameRange> read_frame_ranges(const File& file);

}  // namespace perfsift::elf
