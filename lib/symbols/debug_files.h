#pragma once

#include "elf/file.h"
#include "symbols/binary.h"

namespace perfsift::symbols {

// The separate debug file of `image` on this machine, by build id or by debug link; null if there is none.
std::unique_ptr<elf::File> find_debug_file(const elf::File& image, const BinaryIdentity& binary,
                                           const Search& search);
// That of a binary which is not at hand, from this machine or from debuginfod.
std::unique_ptr<elf::File> find_debug_file(const BuildId& id, const BinaryIdentity& binary,
                                           const Search& search);
// From debuginfod alone.
std::unique_ptr<elf::File> fetch_debug_file(const BuildId& id, std::string_view name, const Search& search);
// A file that DWARF refers to (dwz, .dwo, .dwp). `id` is empty if unknown.
std::unique_ptr<elf::File> find_dwarf_supplement(const std::string& path, const BuildId& id,
                                                 const Search& search);

}  // namespace perfsift::symbols
