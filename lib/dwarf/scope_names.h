#pragma once

#include <elfutils/libdw.h>

#include <string>

#include "base/hash.h"

namespace perfsift::dwarf {

// Finds the namespaces, classes and functions around an entry. DWARF has no links to parents, so it
// descends from the unit, and remembers the children of each scope that it passes. For one thread.
class ScopeNames {
 public:
  // "app::Book::", or nothing at the top level.
  std::string prefix_of(Dwarf_Die entry, unsigned depth = 0);

 private:
  const std::vector<Dwarf_Die>& children_of(Dwarf_Die scope);

  HashMap<const void*, std::vector<Dwarf_Die>> children_;
};

}  // namespace perfsift::dwarf
