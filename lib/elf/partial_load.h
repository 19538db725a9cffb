#pragma once

#include "base/file.h"

namespace perfsift::elf {

// Loads what is read of an ELF file without asking the File for it. That is all but its .text,
// .rodata, relocations and debug sections. Those are most of a large file, and many commands never read them.
void load_all_but_large_sections(const MappedFile& file, const std::string& name);

}  // namespace perfsift::elf
