#include "datatype/libraries.h"

#include <algorithm>

namespace perfsift::datatype {
namespace {

using typeinfo::Type;
using typeinfo::Types;

bool is_instance_of(const Type& type, std::initializer_list<std::string_view> templates) {
  const size_t end = type.name.find('<');
  return end != std::string_view::npos && std::ranges::count(templates, type.name.substr(0, end)) != 0;
}

bool is_node(const Type& type) {
  return is_instance_of(type, {"_Rb_tree_node", "_Hash_node", "_List_node", "_Fwd_list_node"});
}

// The name of the template of the nodes that an iterator visits; empty for other types.
std::string_view node_template_of(const Type& iterator) {
  if (is_instance_of(iterator, {"_List_iterator", "_List_const_iterator"})) return "_List_node";
  if (is_instance_of(iterator, {"_Fwd_list_iterator", "_Fwd_list_const_iterator"})) return "_Fwd_list_node";
  return is_instance_of(iterator, {"_Rb_tree_iterator", "_Rb_tree_const_iterator"}) ? "_Rb_tree_node" : "";
}

// The type that a method returns a pointer to.
const Type* target_of_method(Types& types, const Type& record, std::string_view method) {
  const Type* result = types.result_of_method(record, method);
  return result != nullptr && result->kind == Type::Kind::Pointer ? &types.definition(types.target(*result))
                                                                  : nullptr;
}

}  // namespace

bool is_node_links(const Type& type) {
  return type.name.starts_with('_') && type.name.ends_with("_node_base");
}

const Type* links_of_node(Types& types, const Type& type) {
  if (!type.name.starts_with('_') || !is_node(type)) return nullptr;
  for (const typeinfo::Member& member : types.members(type))
    if (member.is_base && member.offset == 0 && is_node_links(*member.type)) return member.type;
  return nullptr;
}

const Type* node_of(Types& types, const Type& type) {
  if (is_node(type)) return &type;
  if (is_instance_of(type, {"_Rb_tree", "_Hashtable"})) return target_of_method(types, type, "_M_begin");
  if (is_instance_of(type, {"_List_base", "_Fwd_list_base"}))
    return target_of_method(types, type, "_M_get_node");
  const std::string_view node = node_template_of(type);
  if (node.empty()) return nullptr;
  return types.record_beside(type, std::string(node).append(type.name.substr(type.name.find('<'))));
}

const Type* element_after_links(Types& types, const Type& type) {
  const std::string_view node = node_template_of(type);
  const Type* element =
      node == "_List_node" || node == "_Rb_tree_node" ? types.first_argument(type) : nullptr;
  // An element whose size allows this alignment may have padding between the links and itself.
  const uint64_t alignment_with_gap = (node == "_List_node" ? 4 : 8) * uint64_t{types.pointer_size()};
  return element != nullptr && element->size % alignment_with_gap != 0 ? element : nullptr;
}

bool is_lock(std::string_view name) {
  constexpr std::string_view words[] = {"mutex",     "Mutex",    "spinlock", "rwlock", "RwLock",
                                        "semaphore", "pthread_", "lockref",  "atomic"};
  name = name.substr(0, name.find('<'));
  return std::ranges::any_of(
      words, [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

bool is_shell(const Type& type) {
  return is_instance_of(type, {"MaybeUninit", "ManuallyDrop", "MaybeDangling", "UnsafeCell", "Cell"});
}

bool is_vector(const Type& type) {
  return type.size >= 16 && (type.name.starts_with("__m128") || type.name.starts_with("__m256") ||
                             type.name.starts_with("__m512"));
}

const Type* erased_element_of(Types& types, const Type& type) {
  return type.name.starts_with("RawVec<") ? types.first_argument(type) : nullptr;
}

const Type* bucket_of(Types& types, const Type& type) {
  const Type* bucket = type.name.starts_with("RawTable<") ? types.first_argument(type) : nullptr;
  return bucket != nullptr && bucket->size != 0 ? bucket : nullptr;
}

std::vector<UndeclaredMember> undeclared_members(Types& types, const Type& type) {
  constexpr uint64_t most_slots = 1 << 16;
  if (!type.name.starts_with("btree_node<")) return {};
  const Type* pointer = types.result_of_method(type, "parent");
  const Type* count = types.result_of_method(type, "finish");
  if (pointer == nullptr || count == nullptr || !pointer->is_scalar() || !count->is_scalar()) return {};
  std::vector<UndeclaredMember> members{{"btree_node.parent", pointer}};
  uint64_t end = pointer->size;
  for (const char* name :
       {"btree_node.position", "btree_node.start", "btree_node.finish", "btree_node.max_count"})
    members.push_back({name, count, std::exchange(end, end + count->size)});

  const Type* slot = target_of_method(types, type, "slot");
  const uint64_t slots = types.constant(type, "kNodeSlots").value_or(0);
  if (slot == nullptr || slot->size == 0 || slots == 0 || slots > most_slots) return members;
  end = typeinfo::aligned_up(end, types.alignment(*slot).value_or(1));
  members.push_back({"btree_node.slots[]", slot, end, slots});
  members.push_back({"btree_node.children[]", pointer,
                     typeinfo::aligned_up(end + slots * slot->size, pointer->size), slots + 1});
  return members;
}

}  // namespace perfsift::datatype
