#pragma once

#include "base/file.h"

namespace perfsift::elf {

// Loads what is read of an ELF file without File::contents(). That is all but its large debug sections, which
// are most of such a file and which many commands never read.
void load_all_but_debug_sections(const MappedFile& file, const std::string& name);

}  // namespace perfsift::elf
