#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string_view>

#include "base/function_ref.h"

namespace perfsift::dwarf {

// Attributes of the entry itself.
std::optional<uint64_t> number_of(Dwarf_Die entry, unsigned attribute);
std::optional<Dwarf_Die> target_of(Dwarf_Die entry, unsigned attribute);
// The entry that a reference leads to. dwarf_formref_die() looks for DWARF 5's supplementary references
// in the wrong file, and so does dwarf_attr_integrate().
std::optional<Dwarf_Die> follow(Dwarf_Attribute reference);

// The entry that a copy of a function, or a definition outside its scope, refers to; else `entry` itself.
Dwarf_Die declaring_entry(Dwarf_Die entry);

// These also look in its abstract origin and its declaration. Empty if there is none.
std::optional<Dwarf_Attribute> inherited_attribute(Dwarf_Die entry, unsigned attribute);
std::string_view text_of(Dwarf_Die entry, unsigned attribute);
std::string_view linkage_name_of(Dwarf_Die function);  // else the plain name

// Of a skeleton unit, the name of its .dwo file.
std::string_view split_file_name(Dwarf_Die root);
bool has_code(Dwarf_Die scope);
std::optional<uint64_t> pushed_constant(const Dwarf_Op& operation);
// These two take a DW_LANG_*.
bool is_c_language(int language);
bool is_cxx_language(int language);

enum class Walk : uint8_t { Enter, Skip, Stop };
// Visits the entries below `root` in order, each once; `depth` is 0 for its children. A recursion with
// dwarf_siblingof() reads an entry once for each ancestor where the compiler wrote no sibling links.
void walk_below(Dwarf_Die root, FunctionRef<Walk(Dwarf_Die& entry, size_t depth)> visit);

}  // namespace perfsift::dwarf
