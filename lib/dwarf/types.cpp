#include "dwarf/types.h"

#include <dwarf.h>

#include <algorithm>

#include "dwarf/entries.h"
#include "dwarf/type_spelling.h"

namespace perfsift::dwarf {
namespace {

using TypeKind = Type::Kind;

constexpr unsigned deepest_type = 24;
// Larger sizes and offsets are damage, and would overflow sums.
constexpr uint64_t largest_object = uint64_t{1} << 40;

bool only_renames(int tag) {
  return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
         tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type || tag == DW_TAG_immutable_type;
}

std::optional<uint64_t> size_attribute(Dwarf_Die entry, unsigned attribute) {
  const auto size = number_of(entry, attribute);
  return size && *size < largest_object ? size : std::nullopt;
}

// Empty for a virtual base, which is found at run time.
std::optional<uint64_t> member_offset(Dwarf_Die member) {
  Dwarf_Attribute location;
  if (!dwarf_attr(&member, DW_AT_data_member_location, &location)) return 0;
  if (const auto offset = size_attribute(member, DW_AT_data_member_location)) return offset;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(&location, &operations, &count) != 0 || count != 1 ||
      operations->atom != DW_OP_plus_uconst || operations->number >= largest_object)
    return std::nullopt;
  return operations->number;
}

// Compilers write: dup, deref, the distance back, minus, deref, plus.
std::optional<int64_t> virtual_base_slot(Dwarf_Die inheritance) {
  Dwarf_Attribute location;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&inheritance, DW_AT_data_member_location, &location), &operations,
                        &count) != 0 ||
      count != 6 || operations[3].atom != DW_OP_minus)
    return std::nullopt;
  const auto distance = pushed_constant(operations[2]);
  return distance ? std::optional(static_cast<int64_t>(-*distance)) : std::nullopt;
}

bool has_variants(Dwarf_Die record) {
  Dwarf_Die child;
  return dwarf_child(&record, &child) == 0 && dwarf_tag(&child) == DW_TAG_variant_part;
}

int language_of(Dwarf_Die entry) {
  Dwarf_Die unit;
  return dwarf_diecu(&entry, &unit, nullptr, nullptr) ? dwarf_srclang(&unit) : -1;
}

std::string_view keyword_of(Dwarf_Die entry) {
  if (language_of(entry) == DW_LANG_Rust) return "";
  switch (dwarf_tag(&entry)) {
    case DW_TAG_structure_type: return "struct ";
    case DW_TAG_class_type: return "class ";
    case DW_TAG_union_type: return "union ";
    case DW_TAG_enumeration_type: return "enum ";
    default: return "";
  }
}

}  // namespace

const Type& Types::of(Dwarf_Die entry) {
  const auto reference = inherited_attribute(entry, DW_AT_type);
  const auto type = reference ? follow(*reference) : std::nullopt;
  return type ? at(*type) : reference ? unreachable_ : void_;
}

const Type& Types::read(Dwarf_Die entry, unsigned depth) {
  const void* const asked = entry.addr;
  if (const auto known = by_entry_.find(asked); known != by_entry_.end()) return *known->second;
  std::optional<Dwarf_Die> alias;
  for (unsigned step = 0;; ++step) {
    const int tag = dwarf_tag(&entry);
    const bool is_in_type_unit = dwarf_hasattr(&entry, DW_AT_signature) != 0;
    if (!only_renames(tag) && !is_in_type_unit) break;
    if (tag == DW_TAG_typedef) alias = entry;
    const auto next = target_of(entry, is_in_type_unit ? DW_AT_signature : DW_AT_type);
    if (!next && (is_in_type_unit || dwarf_hasattr(&entry, DW_AT_type)))
      return *(by_entry_[asked] = &unreachable_);
    if (!next || step > deepest_type) return *(by_entry_[asked] = &void_);
    entry = *next;
  }
  const std::string_view name = text_of(entry, DW_AT_name);
  const bool needs_alias = name.empty() && alias && dwarf_tag(&entry) != DW_TAG_pointer_type;
  const Dwarf_Die naming_entry = needs_alias ? *alias : entry;
  if (const auto known = by_entry_.find(naming_entry.addr); known != by_entry_.end()) {
    const Type* type = known->second;
    return *(by_entry_[asked] = type);
  }
  Type& type = types_.emplace_back();
  type.name = needs_alias ? text_of(*alias, DW_AT_name) : name;
  type.entry = entry;
  type.naming_entry = naming_entry;
  if (depth < deepest_type) describe(type, depth);
  by_entry_[naming_entry.addr] = &type;
  return *(by_entry_[asked] = &type);
}

void Types::describe(Type& type, unsigned depth) {
  const int tag = dwarf_tag(&type.entry);
  type.size = size_attribute(type.entry, DW_AT_byte_size).value_or(0);
  switch (tag) {
    case DW_TAG_base_type: {
      const uint64_t encoding = number_of(type.entry, DW_AT_encoding).value_or(0);
      type.kind =
          encoding == DW_ATE_float || encoding == DW_ATE_complex_float ? TypeKind::Float : TypeKind::Integer;
      break;
    }
    case DW_TAG_enumeration_type: type.kind = TypeKind::Integer; break;
    case DW_TAG_ptr_to_member_type:
      type.kind = TypeKind::Integer;
      type.size = 8;
      break;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      type.kind = TypeKind::Pointer;
      type.is_reference = tag != DW_TAG_pointer_type;
      type.size = 8;
      break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      type.kind = dwarf_hasattr(&type.entry, DW_AT_declaration)          ? TypeKind::Declared
                  : tag == DW_TAG_union_type || has_variants(type.entry) ? TypeKind::Union
                                                                         : TypeKind::Struct;
      break;
    case DW_TAG_array_type: describe_array(type, depth); break;
    case DW_TAG_subroutine_type: type.kind = TypeKind::Function; break;
    default: break;
  }
  if (type.is_scalar() && type.size == 0) type.kind = TypeKind::Void;
}

void Types::describe_array(Type& type, unsigned depth) {
  const auto element_entry = target_of(type.entry, DW_AT_type);
  const Type* element = element_entry ? &definition(read(*element_entry, depth + 1)) : &void_;
  std::vector<uint64_t> lengths;
  walk_below(type.entry, [&](Dwarf_Die& range, size_t) {
    const auto last = size_attribute(range, DW_AT_upper_bound);
    if (lengths.size() < deepest_type)
      lengths.push_back(size_attribute(range, DW_AT_count).value_or(last ? *last + 1 : 0));
    return Walk::Skip;
  });
  if (lengths.empty()) lengths.push_back(0);
  for (size_t level = lengths.size(); level-- > 0 && element->size != 0;) {
    Type& array = level == 0 ? type : types_.emplace_back();
    array.kind = TypeKind::Array;
    array.entry = type.entry;
    array.element = element;
    array.size = lengths[level] < largest_object / element->size ? lengths[level] * element->size : 0;
    element = &array;
  }
}

const Type& Types::target(const Type& type) {
  if (!type.target_) type.target_ = type.entry.addr ? &of(type.entry) : &void_;
  return *type.target_;
}

std::optional<Member> Types::read_member(Dwarf_Die entry) {
  const auto offset = member_offset(entry);
  if (!offset || dwarf_hasattr(&entry, DW_AT_declaration)) return std::nullopt;
  const Type& type = definition(of(entry));
  Member member{text_of(entry, DW_AT_name), &type, *offset, type.size};
  member.is_base = dwarf_tag(&entry) == DW_TAG_inheritance;
  if (const uint64_t bits = size_attribute(entry, DW_AT_bit_size).value_or(0); bits != 0 && bits <= 128) {
    uint64_t first = 8 * *offset + size_attribute(entry, DW_AT_data_bit_offset).value_or(0);
    // Before DWARF 4, bits count from the most significant one of a storage unit.
    if (const auto from_top = number_of(entry, DW_AT_bit_offset)) {
      const uint64_t unit = 8 * size_attribute(entry, DW_AT_byte_size).value_or(type.size);
      first += reader_.byte_order() == std::endian::big ? *from_top : unit - *from_top - bits;
    }
    if (first >= largest_object) return std::nullopt;
    member.offset = first / 8;
    member.size = (first + bits + 7) / 8 - member.offset;
    member.bit_count = static_cast<uint16_t>(bits);
  }
  return member;
}

std::span<const Member> Types::members(const Type& record) {
  if (record.members_) return *record.members_;
  std::vector<Member> found;
  if (record.is_record()) {
    walk_below(record.entry, [&](Dwarf_Die& entry, size_t depth) {
      const int tag = dwarf_tag(&entry);
      if (tag == DW_TAG_variant_part || tag == DW_TAG_variant) return Walk::Enter;
      if (const auto member =
              tag == DW_TAG_member || tag == DW_TAG_inheritance ? read_member(entry) : std::nullopt)
        found.emplace_back(*member).is_tag = depth == 1;
      return Walk::Skip;
    });
  }
  std::ranges::stable_sort(found, {}, &Member::offset);
  // A member whose class is defined nowhere still takes the room up to the next one.
  for (size_t index = 0; index < found.size(); ++index) {
    const uint64_t end = index + 1 < found.size() ? found[index + 1].offset : record.size;
    if (found[index].type->kind == TypeKind::Declared && end > found[index].offset)
      found[index].size = end - found[index].offset;
  }
  return record.members_.emplace(std::move(found));
}

std::vector<VirtualBase> Types::virtual_bases(const Type& record) {
  std::vector<VirtualBase> bases;
  if (!record.is_record()) return bases;
  walk_below(record.entry, [&](Dwarf_Die& entry, size_t) {
    if (dwarf_tag(&entry) == DW_TAG_inheritance && !member_offset(entry))
      bases.push_back({&definition(of(entry)), virtual_base_slot(entry)});
    return Walk::Skip;
  });
  return bases;
}

bool Types::has_typedef(const Type& type, std::string_view name) {
  Dwarf_Die own = type.entry;
  Dwarf_Die unit;
  if (!own.addr || !dwarf_diecu(&own, &unit, nullptr, nullptr)) return false;
  bool found = false;
  walk_below(unit, [&](Dwarf_Die& entry, size_t) {
    const int tag = dwarf_tag(&entry);
    if (tag != DW_TAG_typedef) return tag == DW_TAG_namespace ? Walk::Enter : Walk::Skip;
    const std::string_view alias = text_of(entry, DW_AT_name);
    found = name.ends_with(alias) && (name == alias || name == scopes_.prefix_of(entry).append(alias)) &&
            same(at(entry), type);
    return found ? Walk::Stop : Walk::Skip;
  });
  return found;
}

const Type* Types::first_argument(const Type& record) {
  const Type* argument = nullptr;
  walk_below(record.entry, [&](Dwarf_Die& entry, size_t) {
    if (!argument && dwarf_tag(&entry) == DW_TAG_template_type_parameter) argument = &of(entry);
    return Walk::Skip;
  });
  return argument ? &definition(*argument) : nullptr;
}

const Type& Types::definition(const Type& type) {
  if (type.kind != TypeKind::Declared || &type == &unreachable_) type.definition_ = &type;
  if (type.definition_) return *type.definition_;
  const std::string scope = scopes_.prefix_of(type.entry);
  const Type* found = nullptr;
  for (const void* address : directory_.get(reader_).records_named(type.name)) {
    const auto entry = reach_entry(reader_, address);
    if (!entry || scopes_.prefix_of(*entry) != scope) continue;
    const Type& candidate = at(*entry);
    if (found && found->size != candidate.size) return *(type.definition_ = &type);
    if (!found) found = &candidate;
    // Only C lets different types share a name.
    if (!is_c_language(language_of(*entry))) break;
  }
  return *(type.definition_ = found ? found : &type);
}

const std::string& Types::full_name(const Type& type) {
  if (type.full_name_.empty()) type.full_name_ = spell(type, 0);
  return type.full_name_;
}

std::string Types::spell(const Type& type, unsigned depth) {
  if (depth > deepest_type) return "...";
  if (type.kind == TypeKind::Array) {
    std::string lengths;
    const Type* inner = &type;
    for (; inner->kind == TypeKind::Array; inner = inner->element)
      lengths += inner->size == 0 ? "[]" : "[" + std::to_string(inner->size / inner->element->size) + "]";
    return spell(*inner, depth + 1) + lengths;
  }
  if (type.kind == TypeKind::Function) return spell(target(type), depth + 1) + "()";
  if (type.kind == TypeKind::Pointer && type.name.empty()) {
    const Type& pointee = target(type);
    if (pointee.kind == TypeKind::Function) return spell(target(pointee), depth + 1) + "(*)()";
    return spell(pointee, depth + 1) + "*";
  }
  if (type.name.empty()) return type.kind == TypeKind::Void ? "void" : spell_anonymous(type);
  if (!type.entry.addr) return std::string(type.name);
  const std::string_view keyword = type.naming_entry.addr == type.entry.addr ? keyword_of(type.entry) : "";
  // C has no scopes for types, and looking for them is slow in a large unit.
  const bool has_scope = !is_c_language(language_of(type.entry)) && type.kind != TypeKind::Pointer;
  const std::string name = (has_scope ? scopes_.prefix_of(type.naming_entry) : "") + std::string(type.name);
  return std::string(keyword) + (language_of(type.entry) == DW_LANG_Rust ? name : usual_spelling(name));
}

std::string Types::spell_anonymous(const Type& type) {
  constexpr size_t most_shown = 2;
  std::string text = std::string(keyword_of(type.entry)) + "{";
  size_t count = 0;
  for (const Member& member : members(type)) {
    if (member.name.empty()) continue;
    text.append(count > 0 ? ", " : "").append(count < most_shown ? member.name : "...");
    if (count++ == most_shown) break;
  }
  return text + (count == 0 ? "...}" : "}");
}

bool Types::same(const Type& a, const Type& b) {
  if (&a == &b) return true;
  if (a.name != b.name || a.entry.cu == b.entry.cu)
    return a.is_scalar() && a.kind == b.kind && a.size == b.size && full_name(a) == full_name(b);
  const bool is_declared = a.kind == TypeKind::Declared || b.kind == TypeKind::Declared;
  return (is_declared || (a.kind == b.kind && a.size == b.size)) && full_name(a) == full_name(b);
}

}  // namespace perfsift::dwarf
