#include "typeinfo/dwarf_types.h"

#include <dwarf.h>

#include <algorithm>

#include "dwarf/entries.h"
#include "typeinfo/dwarf_tags.h"
#include "typeinfo/type_spelling.h"

namespace perfsift::typeinfo {
namespace {

std::optional<uint64_t> size_attribute(Dwarf_Die entry, unsigned attribute) {
  const auto size = dwarf::number_of(entry, attribute);
  return size && *size < Type::largest_size ? size : std::nullopt;
}

// Empty for a virtual base, which is found at run time.
std::optional<uint64_t> member_offset(Dwarf_Die member) {
  Dwarf_Attribute location;
  if (!dwarf_attr(&member, DW_AT_data_member_location, &location)) return 0;
  if (const auto offset = size_attribute(member, DW_AT_data_member_location)) return offset;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(&location, &operations, &count) != 0 || count != 1 ||
      operations->atom != DW_OP_plus_uconst || operations->number >= Type::largest_size)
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
  const auto distance = dwarf::pushed_constant(operations[2]);
  return distance ? std::optional(static_cast<int64_t>(-*distance)) : std::nullopt;
}

bool has_variants(Dwarf_Die record) {
  Dwarf_Die child;
  return dwarf_child(&record, &child) == 0 && dwarf_tag(&child) == DW_TAG_variant_part;
}

}  // namespace

const Type& DwarfTypes::of(Dwarf_Die entry) {
  const auto reference = dwarf::inherited_attribute(entry, DW_AT_type);
  const auto type = reference ? dwarf::follow(*reference) : std::nullopt;
  return type ? at(*type) : reference ? unreachable_ : void_;
}

const Type& DwarfTypes::read(Dwarf_Die entry, unsigned depth) {
  const void* const asked = entry.addr;
  if (const auto known = by_entry_.find(asked); known != by_entry_.end()) return *known->second;
  std::optional<Dwarf_Die> alias;
  for (unsigned step = 0;; ++step) {
    const int tag = dwarf_tag(&entry);
    const bool is_in_type_unit = dwarf_hasattr(&entry, DW_AT_signature) != 0;
    if (!only_renames(tag) && !is_in_type_unit) break;
    if (tag == DW_TAG_typedef) alias = entry;
    const auto next = dwarf::target_of(entry, is_in_type_unit ? DW_AT_signature : DW_AT_type);
    if (!next && (is_in_type_unit || dwarf_hasattr(&entry, DW_AT_type)))
      return *(by_entry_[asked] = &unreachable_);
    if (!next || step > Type::deepest_nesting) return *(by_entry_[asked] = &void_);
    entry = *next;
  }
  const std::string_view name = dwarf::text_of(entry, DW_AT_name);
  const bool needs_alias = name.empty() && alias && dwarf_tag(&entry) != DW_TAG_pointer_type;
  const Dwarf_Die naming_entry = needs_alias ? *alias : entry;
  if (const auto known = by_entry_.find(naming_entry.addr); known != by_entry_.end()) {
    const Type* type = known->second;
    return *(by_entry_[asked] = type);
  }
  DwarfType& type = types_.emplace_back();
  type.name = needs_alias ? dwarf::text_of(*alias, DW_AT_name) : name;
  type.entry = entry;
  type.naming_entry = naming_entry;
  type.id = id_of(naming_entry);
  type.unit = entry.cu;
  if (depth < Type::deepest_nesting) describe(type, depth);
  by_entry_[naming_entry.addr] = &type;
  return *(by_entry_[asked] = &type);
}

void DwarfTypes::describe(DwarfType& type, unsigned depth) {
  const int tag = dwarf_tag(&type.entry);
  type.size = size_attribute(type.entry, DW_AT_byte_size).value_or(0);
  switch (tag) {
    case DW_TAG_base_type: {
      const uint64_t encoding = dwarf::number_of(type.entry, DW_AT_encoding).value_or(0);
      type.kind = encoding == DW_ATE_float || encoding == DW_ATE_complex_float ? Type::Kind::Float
                                                                               : Type::Kind::Integer;
      type.is_pair = encoding == DW_ATE_complex_float;
      break;
    }
    case DW_TAG_enumeration_type: type.kind = Type::Kind::Integer; break;
    case DW_TAG_unspecified_type:
      if (type.name != "decltype(nullptr)") break;
      type.kind = Type::Kind::Integer;
      type.size = pointer_size();
      break;
    case DW_TAG_ptr_to_member_type: {
      auto member = dwarf::target_of(type.entry, DW_AT_type);
      type.kind = Type::Kind::Integer;
      type.is_pair = member && dwarf_tag(&*member) == DW_TAG_subroutine_type;
      type.size = (type.is_pair ? 2 : 1) * pointer_size();
      break;
    }
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      type.kind = Type::Kind::Pointer;
      type.is_reference = tag != DW_TAG_pointer_type;
      type.size = pointer_size();
      break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      type.kind = dwarf_hasattr(&type.entry, DW_AT_declaration)          ? Type::Kind::Declared
                  : tag == DW_TAG_union_type || has_variants(type.entry) ? Type::Kind::Union
                                                                         : Type::Kind::Struct;
      break;
    case DW_TAG_array_type: describe_array(type, depth); break;
    case DW_TAG_subroutine_type:
    case DW_TAG_subprogram:
      type.kind = Type::Kind::Function;
      type.never_returns = dwarf::inherited_attribute(type.entry, DW_AT_noreturn).has_value();
      break;
    default: break;
  }
  if (type.is_scalar() && type.size == 0) type.kind = Type::Kind::Void;
}

void DwarfTypes::describe_array(DwarfType& type, unsigned depth) {
  const auto element_entry = dwarf::target_of(type.entry, DW_AT_type);
  const Type* element = element_entry ? &definition(read(*element_entry, depth + 1)) : &void_;
  std::vector<uint64_t> lengths;
  dwarf::walk_below(type.entry, [&](Dwarf_Die& range, size_t) {
    const auto last = size_attribute(range, DW_AT_upper_bound);
    if (lengths.size() < Type::deepest_nesting)
      lengths.push_back(size_attribute(range, DW_AT_count).value_or(last ? *last + 1 : 0));
    return dwarf::Walk::Skip;
  });
  if (lengths.empty()) lengths.push_back(0);
  for (size_t level = lengths.size(); level-- > 0 && element->size != 0;) {
    DwarfType& array = level == 0 ? type : types_.emplace_back();
    array.kind = Type::Kind::Array;
    array.entry = type.entry;
    array.unit = type.unit;
    array.element = element;
    array.size = lengths[level] < Type::largest_size / element->size ? lengths[level] * element->size : 0;
    element = &array;
  }
}

std::optional<Dwarf_Die> DwarfTypes::entry_of(TypeId id) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the id is the entry's address
  return reach_entry(reader_, reinterpret_cast<const void*>(id));
}

const Type* DwarfTypes::find(TypeId id) {
  const auto entry = entry_of(id);
  return entry ? &at(*entry) : nullptr;
}

const Type& DwarfTypes::read_target(const Type& type) {
  return own(type).entry.addr ? of(own(type).entry) : void_;
}

std::vector<const Type*> DwarfTypes::parameters(const Type& function) {
  Dwarf_Die entry = own(function).entry;
  std::vector<const Type*> found;
  // A compiler may drop or split the parameters of a function that no other unit calls.
  if (dwarf_tag(&entry) == DW_TAG_subprogram && !dwarf::inherited_attribute(entry, DW_AT_external))
    return found;
  // A concrete instance may leave parameters out, or list them in another order.
  dwarf::walk_below(dwarf::target_of(entry, DW_AT_abstract_origin).value_or(entry),
                    [&](Dwarf_Die& child, size_t) {
                      const int tag = dwarf_tag(&child);
                      if (tag == DW_TAG_formal_parameter) found.push_back(&of(child));
                      return tag == DW_TAG_GNU_formal_parameter_pack ? dwarf::Walk::Enter : dwarf::Walk::Skip;
                    });
  return found;
}

std::optional<uint64_t> DwarfTypes::first_bit_of(Dwarf_Die member, uint64_t type_size) const {
  const auto offset = member_offset(member);
  if (!offset) return std::nullopt;
  const uint64_t bits = size_attribute(member, DW_AT_bit_size).value_or(0);
  if (bits == 0) return 8 * *offset;
  uint64_t first = 8 * *offset + size_attribute(member, DW_AT_data_bit_offset).value_or(0);
  // Before DWARF 4, bits count from the most significant one of a storage unit.
  if (const auto from_top = dwarf::number_of(member, DW_AT_bit_offset)) {
    const uint64_t unit = 8 * size_attribute(member, DW_AT_byte_size).value_or(type_size);
    first += reader_.byte_order() == std::endian::big ? *from_top : unit - *from_top - bits;
  }
  return first < Type::largest_size ? std::optional(first) : std::nullopt;
}

std::optional<Member> DwarfTypes::read_member(Dwarf_Die entry) {
  const auto offset = member_offset(entry);
  if (!offset || dwarf_hasattr(&entry, DW_AT_declaration)) return std::nullopt;
  const Type& type = definition(of(entry));
  Member member{dwarf::text_of(entry, DW_AT_name), &type, *offset, type.size};
  member.is_base = dwarf_tag(&entry) == DW_TAG_inheritance;
  if (const uint64_t bits = size_attribute(entry, DW_AT_bit_size).value_or(0); bits != 0 && bits <= 128) {
    const auto first = first_bit_of(entry, type.size);
    if (!first) return std::nullopt;
    member.offset = *first / 8;
    member.size = (*first + bits + 7) / 8 - member.offset;
    member.bit_count = static_cast<uint16_t>(bits);
  }
  return member;
}

std::vector<Member> DwarfTypes::read_members(const Type& record) {
  std::vector<Member> found;
  dwarf::walk_below(own(record).entry, [&](Dwarf_Die& entry, size_t depth) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_variant_part || tag == DW_TAG_variant) return dwarf::Walk::Enter;
    if (const auto member =
            tag == DW_TAG_member || tag == DW_TAG_inheritance ? read_member(entry) : std::nullopt)
      found.emplace_back(*member).is_tag = depth == 1;
    return dwarf::Walk::Skip;
  });
  return found;
}

std::vector<VirtualBase> DwarfTypes::virtual_bases(const Type& record) {
  std::vector<VirtualBase> bases;
  if (!record.is_record()) return bases;
  dwarf::walk_below(own(record).entry, [&](Dwarf_Die& entry, size_t) {
    if (dwarf_tag(&entry) == DW_TAG_inheritance && !member_offset(entry))
      bases.push_back({&definition(of(entry)), virtual_base_slot(entry)});
    return dwarf::Walk::Skip;
  });
  return bases;
}

bool DwarfTypes::has_typedef(const Type& type, std::string_view name) {
  const std::optional<Dwarf_Die> unit = unit_of(own(type).entry);
  if (!unit) return false;
  bool found = false;
  dwarf::walk_below(*unit, [&](Dwarf_Die& entry, size_t) {
    const int tag = dwarf_tag(&entry);
    if (tag != DW_TAG_typedef) return tag == DW_TAG_namespace ? dwarf::Walk::Enter : dwarf::Walk::Skip;
    const std::string_view alias = dwarf::text_of(entry, DW_AT_name);
    found = name.ends_with(alias) && (name == alias || name == scopes_.prefix_of(entry).append(alias)) &&
            same(at(entry), type);
    return found ? dwarf::Walk::Stop : dwarf::Walk::Skip;
  });
  return found;
}

const Type* DwarfTypes::first_argument(const Type& record) {
  const Type* argument = nullptr;
  dwarf::walk_below(own(record).entry, [&](Dwarf_Die& entry, size_t) {
    if (!argument && dwarf_tag(&entry) == DW_TAG_template_type_parameter) argument = &of(entry);
    return dwarf::Walk::Skip;
  });
  return argument ? &definition(*argument) : nullptr;
}

const Type* DwarfTypes::result_of_method(const Type& record, std::string_view name) {
  const Type* result = nullptr;
  dwarf::walk_below(own(record).entry, [&](Dwarf_Die& entry, size_t) {
    if (dwarf_tag(&entry) == DW_TAG_subprogram && dwarf::text_of(entry, DW_AT_name) == name)
      result = &of(entry);
    return result != nullptr ? dwarf::Walk::Stop : dwarf::Walk::Skip;
  });
  return result;
}

std::optional<uint64_t> DwarfTypes::constant(const Type& record, std::string_view name) {
  std::optional<uint64_t> value;
  dwarf::walk_below(own(record).entry, [&](Dwarf_Die& entry, size_t) {
    if (dwarf_hasattr(&entry, DW_AT_const_value) && dwarf::text_of(entry, DW_AT_name) == name)
      value = dwarf::number_of(entry, DW_AT_const_value);
    return dwarf_tag(&entry) == DW_TAG_enumeration_type ? dwarf::Walk::Enter : dwarf::Walk::Skip;
  });
  return value;
}

UnitRecords* DwarfTypes::records_beside(const Type& type) {
  const std::optional<Dwarf_Die> unit = unit_of(own(type).entry);
  return unit ? &records_by_unit_.try_emplace(unit->addr, *unit).first->second : nullptr;
}

const Type* DwarfTypes::record_beside(const Type& neighbour, std::string_view name) {
  const UnitRecords* records = records_beside(neighbour);
  const Dwarf_Die* entry = records != nullptr ? records->named(name) : nullptr;
  return entry != nullptr ? &at(*entry) : nullptr;
}

std::vector<const Type*> DwarfTypes::records_around(const Type& record) {
  std::vector<const Type*> found;
  const std::span<const Member> own_members = members(record);
  if (UnitRecords* records = own_members.empty() ? nullptr : records_beside(record))
    for (const Dwarf_Die& entry : records->around(own(record).entry, own_members[0].name))
      found.push_back(&at(entry));
  return found;
}

std::optional<uint64_t> DwarfTypes::declared_alignment(const Type& type) {
  Dwarf_Die definer = own(type).entry;
  if (!definer.addr) return 1;
  if (dwarf_hasattr(&definer, DW_AT_GNU_vector)) return std::max<uint64_t>(type.size, 1);
  uint64_t largest = size_attribute(definer, DW_AT_alignment).value_or(1);
  dwarf::walk_below(definer, [&](Dwarf_Die& entry, size_t) {
    if (dwarf_tag(&entry) == DW_TAG_member)
      largest = std::max(largest, size_attribute(entry, DW_AT_alignment).value_or(1));
    return dwarf::Walk::Skip;
  });
  return largest;
}

const Type* DwarfTypes::find_definition(const Type& declared) {
  if (&declared == &unreachable_) return nullptr;
  const std::string scope = scopes_.prefix_of(own(declared).entry);
  const Type* found = nullptr;
  for (const void* address : directory_.get(reader_).records_named(declared.name)) {
    const auto entry = reach_entry(reader_, address);
    if (!entry || scopes_.prefix_of(*entry) != scope) continue;
    const Type& candidate = at(*entry);
    if (found && found->size != candidate.size) return nullptr;
    if (!found) found = &candidate;
    // Only C lets different types share a name.
    if (!dwarf::is_c_language(language_of(*entry))) break;
  }
  return found;
}

std::string_view DwarfTypes::keyword_of(const Type& type) {
  Dwarf_Die entry = own(type).entry;
  if (!entry.addr || entry.addr != own(type).naming_entry.addr || language_of(entry) == DW_LANG_Rust)
    return "";
  return keyword_for(dwarf_tag(&entry));
}

std::string DwarfTypes::scoped_name(const Type& type) {
  if (!own(type).entry.addr) return std::string(type.name);
  const int language = language_of(own(type).entry);
  // C has no scopes for types, and looking for them is slow in a large unit.
  const bool has_scope = !dwarf::is_c_language(language) && type.kind != Type::Kind::Pointer;
  const std::string name =
      (has_scope ? scopes_.prefix_of(own(type).naming_entry) : "") + std::string(type.name);
  return language == DW_LANG_Rust ? name : usual_spelling(name);
}

}  // namespace perfsift::typeinfo
