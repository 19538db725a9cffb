#pragma once

// Standard libraries hide some types from their own debug information. These rules bring them back.

#include "typeinfo/types.h"

namespace perfsift::datatype {

// The nodes of libstdc++'s containers start with links, which point at other links and not at nodes.
bool is_node_links(const typeinfo::Type& type);
// If `type` is such a node, its links. The container has links of that type too, as its head.
const typeinfo::Type* links_of_node(typeinfo::Types& types, const typeinfo::Type& type);
// If `type` is such a node, or a container or an iterator of them, the type of the node.
const typeinfo::Type* node_of(typeinfo::Types& types, const typeinfo::Type& type);
// If `type` is an iterator of libstdc++'s list or map, the type of the object that follows the links. This
// serves where the node's type is in another unit.
const typeinfo::Type* element_after_links(typeinfo::Types& types, const typeinfo::Type& type);

// Whether this is the name of a lock or the like, which guards the struct that it is in.
bool is_lock(std::string_view name);
// Whether `type` is only a shell around one member, whose name would say nothing in a path.
bool is_shell(const typeinfo::Type& type);
// Whether `type` is that of a vector register, through which code moves data of any type.
bool is_vector(const typeinfo::Type& type);

// If `type` keeps its elements behind a pointer to bytes, as Rust's Vec does, their type.
const typeinfo::Type* erased_element_of(typeinfo::Types& types, const typeinfo::Type& type);
// If `type` is the table of Rust's HashMap, the type of the buckets, which lie before its control bytes.
const typeinfo::Type* bucket_of(typeinfo::Types& types, const typeinfo::Type& type);

// An object, or an array of them, that lies at a fixed offset from a class that does not declare it.
struct UndeclaredMember {
  std::string_view name;
  const typeinfo::Type* type = nullptr;
  uint64_t offset = 0;
  uint64_t count = 1;
};
// A node of Abseil's B-tree is a class without members that computes its own layout.
std::vector<UndeclaredMember> undeclared_members(typeinfo::Types& types, const typeinfo::Type& type);

}  // namespace perfsift::datatype
