#pragma once

// Functions that share a name, or share their code.

#include <string_view>

#include "dwarf/debug_info.h"
#include "symbols/binary.h"

namespace perfsift::symbols {

// Whether the debug information at `symbol` describes another function, called `described`. Compilers and
// linkers keep one copy of functions whose code is identical, and the symbol table may name it after one of
// them while the debug information follows another. An alias is no other function.
bool is_folded_twin(const Binary& binary, const Symbol& symbol, std::string_view described);

// Where the function that starts there is written; empty without debug information.
dwarf::SourceLine declaration_of(const Binary& binary, ElfAddress start);

// The source file of the function that starts there, from debug information or else from the symbol table's
// file entries; empty if unknown.
std::string_view source_file_of(const Binary& binary, ElfAddress start);

}  // namespace perfsift::symbols
