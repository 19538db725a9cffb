#pragma once

#include <string>

#include "dwarf/scope_names.h"

namespace perfsift::dwarf {

// gcc writes no linkage name for a C++ function that other units cannot see: a lambda, a static function or
// one in an anonymous namespace. Its plain name, such as "run" or "operator()", would stand for many.
bool needs_qualified_name(Dwarf_Die function, Dwarf_Die using_unit);

// That function's name as a demangler would give it: "(anonymous namespace)::Parser::run(long) const". A
// lambda goes by its line and column, as in "main::(lambda at 12:5)::operator()(int) const".
std::string qualified_name(Dwarf_Die function, ScopeNames& scopes);

}  // namespace perfsift::dwarf
