#include "typeinfo/btf_types.h"

#include <bpf/btf.h>

#include "typeinfo/type_spelling.h"

namespace perfsift::typeinfo {
namespace {

bool stands_for_another(const btf_type* entry) {
  return btf_is_mod(entry) || btf_is_typedef(entry) || btf_is_func(entry) || btf_is_var(entry);
}

}  // namespace

const Type& BtfTypes::read(uint32_t id, unsigned depth) {
  const uint32_t asked = id;
  if (const auto known = by_id_.find(asked); known != by_id_.end()) return *known->second;
  uint32_t alias = 0;
  const btf_type* entry = btf_.type(id);
  for (unsigned step = 0; entry != nullptr && stands_for_another(entry); ++step) {
    if (btf_is_typedef(entry)) alias = id;
    id = step < Type::deepest_nesting ? entry->type : 0;
    entry = btf_.type(id);
  }
  if (entry == nullptr) return *(by_id_[asked] = &void_);

  const bool needs_alias = entry->name_off == 0 && alias != 0 && !btf_is_ptr(entry);
  const uint32_t naming_id = needs_alias ? alias : id;
  if (const auto known = by_id_.find(naming_id); known != by_id_.end()) {
    const Type* type = known->second;
    return *(by_id_[asked] = type);
  }
  BtfType& type = types_.emplace_back();
  type.name = btf_.text(btf_.type(naming_id)->name_off);
  type.id = TypeId{naming_id};
  type.unit = &btf_;
  type.entry = entry;
  type.is_named_by_typedef = needs_alias;
  if (depth < Type::deepest_nesting) describe(type, depth);
  by_id_[naming_id] = &type;
  return *(by_id_[asked] = &type);
}

void BtfTypes::describe(BtfType& type, unsigned depth) {
  const auto become = [&](Type::Kind kind, uint64_t size) {
    type.kind = kind;
    type.size = size;
  };
  switch (btf_kind(type.entry)) {
    case BTF_KIND_INT:
    case BTF_KIND_ENUM:
    case BTF_KIND_ENUM64: become(Type::Kind::Integer, type.entry->size); break;
    case BTF_KIND_FLOAT: become(Type::Kind::Float, type.entry->size); break;
    case BTF_KIND_PTR: become(Type::Kind::Pointer, pointer_size()); break;
    case BTF_KIND_STRUCT: become(Type::Kind::Struct, type.entry->size); break;
    case BTF_KIND_UNION: become(Type::Kind::Union, type.entry->size); break;
    case BTF_KIND_FWD: become(Type::Kind::Declared, 0); break;
    case BTF_KIND_FUNC_PROTO: become(Type::Kind::Function, 0); break;
    case BTF_KIND_ARRAY: {
      const Type& element = read(btf_array(type.entry)->type, depth + 1);
      if (element.size == 0) break;
      const uint64_t length = btf_array(type.entry)->nelems;
      become(Type::Kind::Array, length < Type::largest_size / element.size ? length * element.size : 0);
      type.element = &element;
      break;
    }
    default: break;
  }
  if (type.is_scalar() && type.size == 0) type.kind = Type::Kind::Void;
}

const Type& BtfTypes::array_of_words() {
  if (words_.element != nullptr) return words_;
  uint32_t id = btf_.find(BTF_KIND_INT, "long unsigned int");
  if (id == 0) id = btf_.find(BTF_KIND_INT, "unsigned long");
  if (at(id).size == 0) return void_;
  words_.kind = Type::Kind::Array;
  words_.element = &at(id);
  words_.unit = &btf_;
  return words_;
}

const Type* BtfTypes::find(TypeId id) {
  const auto number = static_cast<uint32_t>(id);
  return btf_.type(number) != nullptr ? &at(number) : nullptr;
}

std::vector<const Type*> BtfTypes::parameters(const Type& function) {
  std::vector<const Type*> found;
  if (function.kind != Type::Kind::Function) return found;
  const btf_type* entry = own(function).entry;
  // A last one of type void stands for "...".
  for (const btf_param& parameter : std::span(btf_params(entry), btf_vlen(entry)))
    if (parameter.type != 0) found.push_back(&at(parameter.type));
  return found;
}

const Type& BtfTypes::read_target(const Type& type) {
  const bool has_target = type.kind == Type::Kind::Pointer || type.kind == Type::Kind::Function;
  return has_target ? at(own(type).entry->type) : void_;
}

std::vector<Member> BtfTypes::read_members(const Type& record) {
  const btf_type* entry = own(record).entry;
  std::vector<Member> found;
  for (uint32_t index = 0; index < btf_vlen(entry); ++index) {
    const btf_member& stored = btf_members(entry)[index];
    const Type& type = at(stored.type);
    const uint64_t first_bit = btf_member_bit_offset(entry, index);
    Member member{btf_.text(stored.name_off), &type, first_bit / 8, type.size};
    if (const uint32_t bits = btf_member_bitfield_size(entry, index); bits != 0) {
      member.size = (first_bit + bits + 7) / 8 - member.offset;
      member.bit_count = static_cast<uint16_t>(bits);
    }
    found.push_back(member);
  }
  return found;
}

const Type* BtfTypes::find_definition(const Type& declared) {
  const uint32_t id =
      btf_.find(btf_kflag(own(declared).entry) ? BTF_KIND_UNION : BTF_KIND_STRUCT, declared.name);
  return id != 0 ? &at(id) : nullptr;
}

std::string_view BtfTypes::keyword_of(const Type& type) {
  const btf_type* entry = own(type).entry;
  if (entry == nullptr || own(type).is_named_by_typedef) return "";
  if (btf_is_fwd(entry)) return btf_kflag(entry) ? "union" : "struct";
  if (btf_is_composite(entry)) return btf_is_union(entry) ? "union" : "struct";
  return btf_is_any_enum(entry) ? "enum" : "";
}

std::string BtfTypes::scoped_name(const Type& type) { return usual_spelling(type.name); }

}  // namespace perfsift::typeinfo
