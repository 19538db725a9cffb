#pragma once

#include "dwarf/handle.h"

namespace perfsift::dwarf {

// The bytes of one table of call-frame information.
struct FrameSections {
  // Also from a file without section headers.
  static FrameSections eh_frame(const elf::File& image);
  static FrameSections debug_frame(const elf::File& file);

  // Pairs of the start of some code and of its FDE, from `index.address`. Empty without an index.
  Bytes search_table() const;

  NamedSection entries;
  NamedSection index;  // empty unless it has the one encoding that linkers write
};

}  // namespace perfsift::dwarf
