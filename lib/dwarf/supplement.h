#pragma once

#include "dwarf/debug_info.h"

namespace perfsift::dwarf {

// The file that dwz moved the shared part of `file`'s DWARF to; null if there is none or it is stale.
std::unique_ptr<elf::File> find_supplement(const elf::File& file, const DebugInfo::FileFinder& finder);

}  // namespace perfsift::dwarf
