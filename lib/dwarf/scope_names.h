#pragma once

#include <elfutils/libdw.h>

#include <string>
#include <vector>

#include "base/hash.h"

namespace perfsift::dwarf {

// Finds the namespaces, classes and functions around an entry. DWARF has no links to parents, so it
// descends from the unit, and remembers the children of each scope that it passes. For one thread at a
// time, with any reader.
class ScopeNames {
 public:
  // Outermost first.
  std::vector<Dwarf_Die> scopes_of(Dwarf_Die entry, unsigned depth = 0);
  // "app::Book::", or nothing at the top level.
  std::string prefix_of(Dwarf_Die entry);
  // "(anonymous namespace)" for that; empty for a class without a name.
  static std::string_view name_of(Dwarf_Die scope);

 private:
  const std::vector<void*>& children_of(Dwarf_Die scope);

  HashMap<const void*, std::vector<void*>> children_;  // by `addr`, which is the same in every reader
};

}  // namespace perfsift::dwarf
