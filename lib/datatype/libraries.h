#pragma once

// Standard libraries hide some types from their own DWARF. These rules bring them back.

#include "typeinfo/types.h"

namespace perfsift::datatype {

// If `type` is raw storage for one object, as in the nodes of libstdc++'s containers, that object's type.
const typeinfo::Type* payload_of(typeinfo::Types& types, const typeinfo::Type& type);

// If `type` is an iterator that points at the links of a node, as those of libstdc++'s list and map do, the
// type of the object that follows the links.
const typeinfo::Type* element_after_links(typeinfo::Types& types, const typeinfo::Type& type);

// If `type` is a node of one of libstdc++'s containers, the links at its start. The container has such links
// too, as its head, and the code points at either with one pointer.
const typeinfo::Type* links_of_node(typeinfo::Types& types, const typeinfo::Type& type);

// Whether `type` is only a shell around one member, whose name would say nothing in a path.
bool is_shell(const typeinfo::Type& type);

// If `type` keeps its elements behind a pointer to bytes, as Rust's Vec does, their type.
const typeinfo::Type* erased_element_of(typeinfo::Types& types, const typeinfo::Type& type);

}  // namespace perfsift::datatype
