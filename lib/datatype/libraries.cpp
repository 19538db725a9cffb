#include "datatype/libraries.h"

#include <algorithm>

namespace perfsift::datatype {

const dwarf::Type* payload_of(dwarf::Types& types, const dwarf::Type& type) {
  const bool is_storage =
      type.name.starts_with("__aligned_membuf<") || type.name.starts_with("__aligned_buffer<");
  const dwarf::Type* payload = is_storage ? types.first_argument(type) : nullptr;
  return payload != nullptr && (payload->is_record() || payload->is_scalar()) ? payload : nullptr;
}

const dwarf::Type* element_after_links(dwarf::Types& types, const dwarf::Type& type) {
  const std::string_view name = type.name.substr(0, type.name.find('<'));
  const bool is_iterator = name == "_List_iterator" || name == "_List_const_iterator" ||
                           name == "_Rb_tree_iterator" || name == "_Rb_tree_const_iterator";
  const dwarf::Type* element = is_iterator ? types.first_argument(type) : nullptr;
  // One that may be aligned to more than the links are long may not follow them at once.
  const uint64_t alignment_with_gap = name.starts_with("_List") ? 32 : 64;
  return element != nullptr && element->size % alignment_with_gap != 0 ? element : nullptr;
}

const dwarf::Type* links_of_node(dwarf::Types& types, const dwarf::Type& type) {
  if (!type.name.starts_with("_Rb_tree_node<") && !type.name.starts_with("_Hash_node<") &&
      !type.name.starts_with("_List_node<"))
    return nullptr;
  for (const dwarf::Member& member : types.members(type))
    if (member.is_base && member.offset == 0 && member.type->name.ends_with("_node_base")) return member.type;
  return nullptr;
}

bool is_shell(const dwarf::Type& type) {
  constexpr std::string_view shells[] = {"MaybeUninit<", "ManuallyDrop<", "MaybeDangling<", "UnsafeCell<",
                                         "Cell<"};
  return std::ranges::any_of(shells, [&](std::string_view shell) { return type.name.starts_with(shell); });
}

const dwarf::Type* erased_element_of(dwarf::Types& types, const dwarf::Type& type) {
  return type.name.starts_with("RawVec<") ? types.first_argument(type) : nullptr;
}

}  // namespace perfsift::datatype
