#pragma once

#include "symbols/name_source.h"

namespace perfsift::symbols {

// The names of an ELF binary: its symbol tables, those of `debug_file` or of its MiniDebugInfo, its PLT
// stubs, and functions recovered from .eh_frame. The last two arguments may be null; all must outlive the
// result.
std::unique_ptr<NameSource> make_elf_names(const elf::File& image, const elf::File* debug_file,
                                           const isa::Arch* arch);

}  // namespace perfsift::symbols
