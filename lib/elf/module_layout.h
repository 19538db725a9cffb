#pragma once

#include "elf/file.h"

namespace perfsift::elf {

// Gives the sections of a relocatable file addresses, and returns the segment of its lasting code.
// That code starts at 0 and lies as the kernel loads it, so a distance from a module's load address is an
// ELF address. Code that is dropped after start-up and all data follow.
Segment lay_out_module(std::span<Section> sections);

}  // namespace perfsift::elf
