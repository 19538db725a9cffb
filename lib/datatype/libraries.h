#pragma once

// Standard libraries hide some types from their own DWARF. These rules bring them back.

#include "dwarf/types.h"

namespace perfsift::datatype {

// If `type` is raw storage for one object, as in the nodes of libstdc++'s containers, that object's type.
const dwarf::Type* payload_of(dwarf::Types& types, const dwarf::Type& type);

// If `type` is an iterator that points at the links of a node, as those of libstdc++'s list and map do, the
// type of the object that follows the links.
const dwarf::Type* element_after_links(dwarf::Types& types, const dwarf::Type& type);

// If `type` is a node of one of libstdc++'s containers, the links at its start. The container has such links
// too, as its head, and the code points at either with one pointer.
const dwarf::Type* links_of_node(dwarf::Types& types, const dwarf::Type& type);

// Whether `type` is only a shell around one member, whose name would say nothing in a path.
bool is_shell(const dwarf::Type& type);

// If `type` keeps its elements behind a pointer to bytes, as Rust's Vec does, their type.
const dwarf::Type* erased_element_of(dwarf::Types& types, const dwarf::Type& type);

}  // namespace perfsift::datatype
