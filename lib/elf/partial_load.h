#pragma once

#include "base/file.h"

namespace perfsift::elf {

// Loads all of an ELF file but its large .text, .rodata, relocations and debug sections, which File loads on
// demand. Those are most of a large file, and many commands never read them.
void load_all_but_large_sections(const MappedFile& file, const std::string& name);

}  // namespace perfsift::elf
