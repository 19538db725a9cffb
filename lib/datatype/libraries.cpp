#include "datatype/libraries.h"

#include <algorithm>

namespace perfsift::datatype {

const typeinfo::Type* payload_of(typeinfo::Types& types, const typeinfo::Type& type) {
  const bool is_storage =
      type.name.starts_with("__aligned_membuf<") || type.name.starts_with("__aligned_buffer<");
  const typeinfo::Type* payload = is_storage ? types.first_argument(type) : nullptr;
  return payload != nullptr && (payload->is_record() || payload->is_scalar()) ? payload : nullptr;
}

const typeinfo::Type* element_after_links(typeinfo::Types& types, const typeinfo::Type& type) {
  const std::string_view name = type.name.substr(0, type.name.find('<'));
  const bool is_iterator = name == "_List_iterator" || name == "_List_const_iterator" ||
                           name == "_Rb_tree_iterator" || name == "_Rb_tree_const_iterator";
  const typeinfo::Type* element = is_iterator ? types.first_argument(type) : nullptr;
  // One that may be aligned to more than the links are long may not follow them at once.
  const uint64_t alignment_with_gap = name.starts_with("_List") ? 32 : 64;
  return element != nullptr && element->size % alignment_with_gap != 0 ? element : nullptr;
}

const typeinfo::Type* links_of_node(typeinfo::Types& types, const typeinfo::Type& type) {
  if (!type.name.starts_with("_Rb_tree_node<") && !type.name.starts_with("_Hash_node<") &&
      !type.name.starts_with("_List_node<"))
    return nullptr;
  for (const typeinfo::Member& member : types.members(type))
    if (member.is_base && member.offset == 0 && member.type->name.ends_with("_node_base")) return member.type;
  return nullptr;
}

bool is_shell(const typeinfo::Type& type) {
  constexpr std::string_view shells[] = {"MaybeUninit<", "ManuallyDrop<", "MaybeDangling<", "UnsafeCell<",
                                         "Cell<"};
  return std::ranges::any_of(shells, [&](std::string_view shell) { return type.name.starts_with(shell); });
}

const typeinfo::Type* erased_element_of(typeinfo::Types& types, const typeinfo::Type& type) {
  return type.name.starts_with("RawVec<") ? types.first_argument(type) : nullptr;
}

}  // namespace perfsift::datatype
