#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string_view>

#include "base/function_ref.h"

namespace perfsift::dwarf {

// Attributes of the entry itself.
std::optional<uint64_t> number_of(Dwarf_Die entry, unsigned attribute);
// These also look in its abstract origin and its declaration. Empty if there is none.
std::string_view text_of(Dwarf_Die entry, unsigned attribute);
std::string_view linkage_name_of(Dwarf_Die function);  // else the plain name

enum class Walk : uint8_t { Enter, Skip };
// Visits the entries below `root` in order, each once; `depth` is 0 for its children. A recursion with
// dwarf_siblingof() reads an entry once for each ancestor where the compiler wrote no sibling links.
void walk_below(Dwarf_Die root, FunctionRef<Walk(Dwarf_Die& entry, size_t depth)> visit);

}  // namespace perfsift::dwarf
