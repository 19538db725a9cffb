#pragma once

#include "symbols/name_source.h"

namespace perfsift::symbols {

// The names of an ELF binary: its symbol tables, those of `debug_file` or of its MiniDebugInfo, its PLT
// stubs, `go_table`, and functions recovered from .eh_frame. The pointers may be null; all must outlive the
// result.
std::unique_ptr<NameSource> make_elf_names(const elf::File& image, const elf::File* debug_file,
                                           const isa::Arch* arch, const NameSource* go_table);

}  // namespace perfsift::symbols
