#include "datatype/fields.h"

#include <algorithm>

#include "datatype/libraries.h"

namespace perfsift::datatype {
namespace {

using typeinfo::Member;
using TypeKind = Type::Kind;

uint64_t wrapped(int64_t offset, uint64_t size) {
  const auto signed_size = static_cast<int64_t>(size);
  return static_cast<uint64_t>((offset % signed_size + signed_size) % signed_size);
}

// Vectors work on several elements at once. Any other wide access shows that the pointer was cast.
bool suits_scalar(const Type& scalar, uint64_t offset, const isa::MemoryAccess& access) {
  if (access.is_float && scalar.kind != TypeKind::Float) return false;
  if (offset + access.size <= scalar.size) return true;
  return offset == 0 && !access.is_integer && (access.size >= 16 || scalar.size > 1);
}

}  // namespace

// A last member that is an array of no or one element goes on past the end.
bool Fields::is_open_ended(const Type& type) {
  if (type.kind == TypeKind::Array) return type.size <= type.element->size;
  const std::span<const Member> members = types_.members(type);
  return type.kind == TypeKind::Struct && !members.empty() && take_step() &&
         is_open_ended(*members.back().type);
}

bool Fields::holds(const Member& member, const Type& record, uint64_t offset) {
  if (offset < member.offset) return false;
  if (offset - member.offset < member.size) return true;
  return &member == &types_.members(record).back() && is_open_ended(*member.type);
}

// The offset in the first element of the array that an index with this stride runs over.
std::optional<uint64_t> Fields::absorb_stride(const Type& type, uint64_t offset, uint32_t stride) {
  if (!take_step()) return std::nullopt;
  if (type.kind == TypeKind::Array) {
    const Type& element = *type.element;
    const uint64_t inside = offset % element.size;
    if (stride % element.size == 0 || (element.is_scalar() && element.size % stride == 0)) return inside;
    const auto absorbed = absorb_stride(element, inside, stride);
    // An index that runs within one element leaves it known which that is.
    return absorbed && stride < element.size ? offset - inside + *absorbed : absorbed;
  }
  for (const Member& member : types_.members(type))
    if (holds(member, type, offset))
      if (const auto inside = absorb_stride(*member.type, offset - member.offset, stride))
        return member.offset + *inside;
  return std::nullopt;
}

std::optional<uint64_t> Fields::place_in_record(const Type& type, View view) {
  const auto offset = static_cast<uint64_t>(view.offset);
  const bool is_inside = view.offset >= 0 && (offset < type.size || is_open_ended(type));
  if (view.stride == 0) return is_inside ? std::optional(offset) : std::nullopt;
  const bool steps_over_records =
      !view.is_single && type.size != 0 && view.stride % type.size == 0 && !is_open_ended(type);
  if (steps_over_records) return wrapped(view.offset, type.size);
  if (const auto absorbed = is_inside ? absorb_stride(type, offset, view.stride) : std::nullopt)
    return absorbed;
  // a[i - 1] starts one element before its array, unless the index may as well run over records.
  const bool is_single = type.is_record() && (view.is_single || is_open_ended(type));
  const int64_t next = wrapping_sum(view.offset, view.stride);
  if (view.stride > 1 && next >= 0 && (is_single || view.offset < 0))
    return absorb_stride(type, static_cast<uint64_t>(next), view.stride);
  return std::nullopt;
}

FieldRef Fields::locate(View view, const isa::MemoryAccess& access, bool seeks_definitions) {
  start_query();
  if (const Type* links = view.may_be_head ? links_of_node(types_, *view.type) : nullptr;
      links != nullptr && view.offset < static_cast<int64_t>(links->size))
    view.type = links;
  const Type& type = seeks_definitions ? types_.definition(*view.type) : *view.type;
  if (type.kind == TypeKind::Declared) return {Verdict::OnlyDeclared};
  FieldRef field{Verdict::Typed, &type};
  field.is_indexed = view.stride != 0;
  if (type.is_scalar()) {
    const bool is_elsewhere = view.stride != 0 || static_cast<uint64_t>(view.offset) >= type.size;
    if (view.is_single && is_elsewhere) return {Verdict::OutsideType};
    field.offset = wrapped(view.offset, type.size);
  } else if (type.is_record() || type.kind == TypeKind::Array) {
    const auto offset = place_in_record(type, view);
    if (!offset) return {Verdict::OutsideType};
    field.offset = *offset;
  } else {
    return {Verdict::UntypedPointer};
  }
  // An array is reported by the type of its elements.
  for (; field.type->kind == TypeKind::Array; field.type = field.type->element)
    field.offset %= field.type->element->size;
  if (field.type->is_record()) return innermost_object(field, access);
  if (!field.type->is_scalar()) return {Verdict::OnlyDeclared};
  if (type.kind == TypeKind::Array && view.is_single) return field;
  // Hashes, copies and free lists take a buffer of bytes by the word. A displacement suggests a struct
  // instead.
  field.is_raw = field.type->size == 1 && access.size > 1;
  const bool reads_words = field.is_raw && !access.is_float &&
                           (view.stride != 0 ? view.stride % access.size == 0 : view.offset == 0);
  return reads_words || suits_scalar(*field.type, field.offset, access) ? field
                                                                        : FieldRef{Verdict::WrongSize};
}

// The payload of a library's node is an object of its own, however it was reached.
FieldRef Fields::innermost_object(FieldRef field, const isa::MemoryAccess& access) {
  const Type* type = field.type;
  for (uint64_t offset = field.offset; take_step();) {
    if (type->kind == TypeKind::Array) {
      type = type->element;
      offset %= type->size;
      field.is_raw = type->size == 1 && access.size > 1;
    } else if (const Type* payload = payload_of(types_, *type);
               payload != nullptr && offset < payload->size) {
      field.type = type = payload;
      field.offset = offset;
    } else if (type->is_record()) {
      const std::vector<const Member*> members = choose(*type, offset, access);
      // Wide stores clear padding along with the fields.
      if (members.empty() && access.is_integer && access.reads) return {Verdict::WrongSize};
      if (members.size() != 1 || members[0]->bit_count != 0) break;
      type = members[0]->type;
      offset -= members[0]->offset;
    } else {
      if (access.is_float && access.reads && type->kind == TypeKind::Pointer) return {Verdict::WrongSize};
      break;
    }
  }
  return field;
}

bool Fields::is_better(const FieldRef& first, const FieldRef& second) {
  const auto rank = [](const FieldRef& field) {
    return !field ? 0 : field.is_raw ? 1 : field.type->is_record() ? 3 : 2;
  };
  if (rank(first) != rank(second) || !first) return rank(first) > rank(second);
  return first.type->size > second.type->size &&
         contains(*first.type, static_cast<int64_t>(first.offset - second.offset), *second.type);
}

bool Fields::contains(const Type& outer, int64_t offset, const Type& inner) {
  start_query();
  return offset >= 0 && has_part(outer, static_cast<uint64_t>(offset), inner);
}

bool Fields::has_part(const Type& outer, uint64_t offset, const Type& inner) {
  if (offset == 0 && types_.same(outer, inner)) return true;
  if (!take_step()) return false;
  if (outer.kind == TypeKind::Array)
    return (offset < outer.size || is_open_ended(outer)) &&
           has_part(*outer.element, offset % outer.element->size, inner);
  if (const Type* payload = payload_of(types_, outer)) return has_part(*payload, offset, inner);
  return std::ranges::any_of(types_.members(outer), [&](const Member& member) {
    return holds(member, outer, offset) && has_part(*member.type, offset - member.offset, inner);
  });
}

// 0 in padding, and more the closer a field there is to the access in size and kind.
int Fields::fitness(const Type& type, uint64_t offset, const isa::MemoryAccess& access) {
  if (!take_step()) return 0;
  if (type.kind == TypeKind::Array) return fitness(*type.element, offset % type.element->size, access);
  if (type.is_record()) {
    int best = 0;
    for (const Member& member : types_.members(type))
      if (holds(member, type, offset))
        best =
            std::max(best, member.bit_count != 0 ? 2 : fitness(*member.type, offset - member.offset, access));
    return best;
  }
  const bool is_float = type.kind == TypeKind::Float;
  if (offset != 0 || type.size != access.size) return 1;
  return (is_float ? access.is_integer : access.is_float) ? 2 : 3;
}

std::vector<const Member*> Fields::choose(const Type& record, uint64_t offset,
                                          const isa::MemoryAccess& access) {
  std::vector<const Member*> found;
  for (const Member& member : types_.members(record)) {
    const bool has_whole_field = !found.empty() && found.back()->bit_count == 0;
    const bool is_later_bit_field =
        member.bit_count != 0 && member.offset - offset < access.size && !has_whole_field;
    if (is_later_bit_field || holds(member, record, offset)) found.push_back(&member);
  }
  if (found.size() < 2) return found;
  // A Rust enum may keep its tag in values that the payload cannot have. Then the payload is the field.
  const auto score = [&](const Member* member) {
    if (member->bit_count != 0) return 4;
    const int fit = 2 * fitness(*member->type, offset - member->offset, access);
    return member->is_tag ? fit - 1 : fit;
  };
  int best = 1;
  for (const Member* member : found) best = std::max(best, score(member));
  std::erase_if(found, [&](const Member* member) { return score(member) < best; });
  return found;
}

std::vector<const Member*> Fields::members_at(const Type& record, uint64_t offset,
                                              const isa::MemoryAccess& access) {
  start_query();
  return choose(record, offset, access);
}

Pointee Fields::pointee(const Type& type, uint64_t offset) {
  if (const auto known = pointees_.find(std::pair(&type, offset)); known != pointees_.end())
    return known->second;
  Pointee found;
  start_query();
  add_pointees(type, offset, found);
  if (found.why_not == Verdict::AmbiguousUnion) found = {.why_not = found.why_not};
  return pointees_[{&type, offset}] = found;
}

// Numbers in a union do not count: the word is used as an address, or nobody asks.
void Fields::add_pointees(const Type& type, uint64_t offset, Pointee& found) {
  const auto add = [&](const Type& target) {
    const bool is_void = target.kind == TypeKind::Void;
    const bool differs = found.type != nullptr ? !types_.same(*found.type, target)
                                               : found.why_not == Verdict::UntypedPointer && !is_void;
    if (differs) found.why_not = Verdict::AmbiguousUnion;
    if (found.why_not == Verdict::AmbiguousUnion) return;
    found = is_void ? Pointee{nullptr, Verdict::UntypedPointer}
                    : Pointee{.type = &target, .is_single = type.is_reference};
  };
  if (!take_step()) return;
  if (type.kind == TypeKind::Pointer && offset == 0) {
    add(types_.target(type));
    return;
  }
  if (type.kind == TypeKind::Array) {
    add_pointees(*type.element, offset % type.element->size, found);
    return;
  }
  if (const Type* payload = payload_of(types_, type)) {
    add_pointees(*payload, offset, found);
    return;
  }
  if (const Type* element = erased_element_of(types_, type)) {
    Pointee erased;
    for (const Member& member : types_.members(type))
      if (holds(member, type, offset)) add_pointees(*member.type, offset - member.offset, erased);
    if (erased.type != nullptr) add(*element);
    return;
  }
  for (const Member& member : types_.members(type)) {
    if (!holds(member, type, offset)) continue;
    if (member.name.starts_with("_vptr"))
      found.why_not = Verdict::VirtualTable;
    else
      add_pointees(*member.type, offset - member.offset, found);
  }
  if (const Type* element =
          found.type != nullptr && found.type->is_record() ? element_after_links(types_, type) : nullptr)
    found.follower = {element, -static_cast<int64_t>(found.type->size), 0, true};
}

// The classes that start with the pointer share its table, and each lists its own virtual bases.
const Type* Fields::virtual_base(const FieldRef& pointer, int64_t slot) {
  start_query();
  const Type* type = pointer.type;
  for (uint64_t offset = pointer.offset; take_step();) {
    if (type->kind == TypeKind::Array) {
      type = type->element;
      offset %= type->size;
      continue;
    }
    for (const typeinfo::VirtualBase& base : types_.virtual_bases(*type))
      if (offset == 0 && base.slot == slot) return base.type;
    const std::vector<const Member*> members = choose(*type, offset, {.size = 8});
    if (members.size() != 1) break;
    type = members[0]->type;
    offset -= members[0]->offset;
  }
  return nullptr;
}

std::string Fields::path(const FieldRef& field, const isa::MemoryAccess& access) {
  if (!field.type->is_record()) return std::string(field.variable);
  std::string text;
  start_query();
  append_path(text, *field.type, field.offset, access, field.is_indexed);
  return text;
}

void Fields::append_path(std::string& path, const Type& type, uint64_t offset,
                         const isa::MemoryAccess& access, bool is_indexed) {
  constexpr size_t most_alternatives = 3;
  if (!take_step()) return;
  if (type.kind == TypeKind::Array) {
    const uint64_t index = offset / type.element->size;
    path += is_indexed && index == 0 ? "[]" : "[" + std::to_string(index) + "]";
    append_path(path, *type.element, offset % type.element->size, access, is_indexed);
    return;
  }
  const std::vector<const Member*> members = choose(type, offset, access);
  if (members.size() == 1 && types_.members(type).size() <= 2 && is_shell(type)) {
    append_path(path, *members[0]->type, offset - members[0]->offset, access, is_indexed);
    return;
  }
  if (members.size() == 1) {
    append_member(path, *members[0], offset, access, is_indexed);
    return;
  }
  std::string list;
  for (size_t index = 0; index < std::min(members.size(), most_alternatives); ++index) {
    std::string alternative;
    append_member(alternative, *members[index], offset, access, is_indexed);
    list.append(index > 0 ? "|" : "").append(alternative);
  }
  if (members.size() > most_alternatives) list += "|...";
  if (!list.empty()) path += path.empty() ? list : (path.ends_with("::") ? "{" : ".{") + list + "}";
}

void Fields::append_member(std::string& path, const Member& member, uint64_t offset,
                           const isa::MemoryAccess& access, bool is_indexed) {
  // Of several base classes in a row, only the one that declares the field is named.
  if (member.is_base && path.ends_with("::")) path.erase(path.rfind('.') + 1);
  if (!path.empty() && !path.ends_with('.') && !path.ends_with("::") &&
      (member.is_base || member.is_tag || !member.name.empty()))
    path += '.';
  path += member_label(member);
  if (member.is_base) path += "::";
  // The insides of a smart pointer, an atomic or an Option say nothing new.
  const bool is_wrapper =
      !member.is_base && member.type->name.ends_with('>') && member.size == access.size && member.size <= 8;
  if (member.bit_count == 0 && !is_wrapper)
    append_path(path, *member.type, offset - member.offset, access, is_indexed);
  if (path.ends_with("::")) path.resize(path.size() - 2);
}

std::string_view member_label(const Member& member) {
  if (member.is_base) return member.type->name.substr(0, member.type->name.find('<'));
  if (member.is_tag) return "(tag)";
  if (member.name.starts_with("_vptr")) return "(vptr)";
  // Rust writes the fields of a tuple as __0, __1.
  const bool is_position = member.name.starts_with("__") && member.name.size() > 2 &&
                           member.name.find_first_not_of("0123456789", 2) == std::string_view::npos;
  return is_position ? member.name.substr(2) : member.name;
}

}  // namespace perfsift::datatype
