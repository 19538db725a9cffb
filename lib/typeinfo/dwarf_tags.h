#pragma once

// Small questions about the DWARF entries of types.

#include <elfutils/libdw.h>

#include <optional>
#include <string_view>

namespace perfsift::typeinfo {

// Whether an entry with this tag is a typedef or a qualifier.
bool only_renames(int tag);
// "struct", "class", "union" or "enum"; empty for other tags.
std::string_view keyword_for(int tag);

// The root of the entry's unit. Empty for a null entry.
std::optional<Dwarf_Die> unit_of(Dwarf_Die entry);
// The unit's DW_LANG_*, or -1.
int language_of(Dwarf_Die entry);

}  // namespace perfsift::typeinfo
