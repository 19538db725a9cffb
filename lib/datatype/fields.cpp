#include "datatype/fields.h"

#include <algorithm>
#include <bit>

namespace perfsift::datatype {
namespace {

using typeinfo::Member;
using TypeKind = Type::Kind;
using Fit = FieldRef::Fit;

uint64_t wrapped(int64_t offset, uint64_t size) {
  const auto signed_size = static_cast<int64_t>(size);
  return static_cast<uint64_t>((offset % signed_size + signed_size) % signed_size);
}

// Compilers test single bytes of a number, and move neighbouring fields together. They do not read from the
// middle of one field into the next, nor change a part of a pointer.
bool splits_scalar(const Type& scalar, uint64_t offset, const isa::MemoryAccess& access) {
  if (!access.is_integer || access.size == 0) return false;
  const uint64_t end = offset + access.size;
  if (offset != 0 && end > scalar.size) return true;
  const bool has_lowest_bits = offset == 0 || end == scalar.size;  // in one byte order or the other
  return scalar.kind == TypeKind::Pointer && access.size < scalar.size && !(access.reads && has_lowest_bits);
}

// Vectors work on several elements at once. Any other wide access shows that the pointer was cast.
bool suits_scalar(const Type& scalar, uint64_t offset, const isa::MemoryAccess& access) {
  if ((access.is_float && scalar.kind != TypeKind::Float) || splits_scalar(scalar, offset, access))
    return false;
  return offset + access.size <= scalar.size || (offset == 0 && !access.is_integer);
}

// Hashes, searches and copies take a buffer of bytes by the word. An aligned displacement, or a stride that
// is no number of words, suggests a struct that is laid over the bytes instead.
bool suits_bytes(View view, const isa::MemoryAccess& access) {
  constexpr uint16_t smallest_vector = 16;
  if (access.is_float) return false;
  if (view.stride != 0) return view.stride < access.size || std::has_single_bit(view.stride);
  return view.offset == 0 || view.offset % access.size != 0 || access.size >= smallest_vector;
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
std::optional<uint64_t> Fields::absorb_stride(const Type& type, uint64_t offset, uint32_t stride,
                                              uint32_t largest_stride) {
  if (!take_step()) return std::nullopt;
  if (type.kind == TypeKind::Array) {
    const Type& element = *type.element;
    const uint64_t inside = offset % element.size;
    if (stride % element.size == 0 || (element.is_scalar() && element.size % stride == 0)) return inside;
    const auto absorbed = absorb_stride(element, inside, stride, largest_stride);
    // An index that runs within one element leaves it known which that is.
    return absorbed && std::max(stride, largest_stride) < element.size ? offset - inside + *absorbed
                                                                       : absorbed;
  }
  for (const Member& member : types_.members(type))
    if (holds(member, type, offset))
      if (const auto inside = absorb_stride(*member.type, offset - member.offset, stride, largest_stride))
        return member.offset + *inside;
  return std::nullopt;
}

std::optional<uint64_t> Fields::place_in_record(const Type& type, View view, uint32_t largest_stride) {
  const auto offset = static_cast<uint64_t>(view.offset);
  const bool is_inside = view.offset >= 0 && (offset < type.size || is_open_ended(type));
  if (view.stride == 0) return is_inside ? std::optional(offset) : std::nullopt;
  const bool steps_over_records =
      !view.is_single && type.size != 0 && view.stride % type.size == 0 && !is_open_ended(type);
  if (steps_over_records) return wrapped(view.offset, type.size);
  if (const auto absorbed =
          is_inside ? absorb_stride(type, offset, view.stride, largest_stride) : std::nullopt)
    return absorbed;
  // a[i - 1] starts one element before its array, unless the index may as well run over records.
  const bool is_single = type.is_record() && (view.is_single || is_open_ended(type));
  const int64_t next = wrapping_sum(view.offset, view.stride);
  if (view.stride > 1 && next >= 0 && (is_single || view.offset < 0))
    return absorb_stride(type, static_cast<uint64_t>(next), view.stride, largest_stride);
  return std::nullopt;
}

FieldRef Fields::locate(View view, const isa::MemoryAccess& access, bool seeks_definitions,
                        uint32_t largest_stride) {
  constexpr uint32_t control_group_size = 16;
  start_query();
  const Type& type = seeks_definitions ? types_.definition(*view.type) : *view.type;
  if (type.kind == TypeKind::Declared) return {Verdict::OnlyDeclared};
  FieldRef field{
      .verdict = Verdict::Typed, .is_indexed = view.stride != 0, .referrer = view.referrer, .type = &type};
  if (view.kind == View::Kind::Bucket) {
    if (view.stride % type.size != 0 || (view.offset >= 0 && view.stride <= control_group_size))
      return {Verdict::OutsideType};
    field.offset = wrapped(view.offset, type.size);
  } else if (type.is_scalar()) {
    const bool is_elsewhere = view.stride != 0 || static_cast<uint64_t>(view.offset) >= type.size;
    if (view.is_single && is_elsewhere) return {Verdict::OutsideType};
    field.offset = wrapped(view.offset, type.size);
  } else if (type.is_record() && type.size <= 1 && types_.members(type).empty()) {
    return locate_undeclared(type, view, access);
  } else if (type.is_record() || type.kind == TypeKind::Array) {
    const auto offset = place_in_record(type, view, largest_stride);
    if (!offset) return locate_either(type, view, access);
    field.offset = *offset;
  } else {
    return {Verdict::UntypedPointer};
  }
  if (is_vector(type)) return {.verdict = Verdict::Typed, .fit = Fit::Vector, .type = &type};
  // An array is reported by the type of its elements.
  for (; field.type->kind == TypeKind::Array; field.type = field.type->element)
    field.offset %= field.type->element->size;
  if (!field.type->is_record() && !field.type->is_scalar()) return {Verdict::OnlyDeclared};

  const bool is_declared_array = type.kind == TypeKind::Array && view.is_single;
  if (field.type->size == 1 && access.size > 1 && !is_open_ended(*field.type))
    field.fit = is_declared_array || suits_bytes(view, access) ? Fit::Bytes : Fit::None;
  else if (field.type->is_record())
    field.fit = fit_in_record(*field.type, field.offset, access, largest_stride);
  else if (is_declared_array || suits_scalar(*field.type, field.offset, access))
    field.fit = Fit::Scalar;
  return field.fit != Fit::None ? field : FieldRef{Verdict::WrongSize};
}

// What lies behind a class without members is an object of its own.
FieldRef Fields::locate_undeclared(const Type& type, View view, const isa::MemoryAccess& access) {
  auto known = undeclared_.find(&type);
  if (known == undeclared_.end()) known = undeclared_.emplace(&type, undeclared_members(types_, type)).first;
  for (const UndeclaredMember member : known->second) {
    const uint64_t inside = static_cast<uint64_t>(view.offset) - member.offset;
    const uint64_t size = member.type->size;
    if (inside >= member.count * size || (size == 1 && member.type->is_record())) continue;
    if (view.stride != 0 && (member.count == 1 || view.stride % size != 0)) break;
    FieldRef field = locate({member.type, static_cast<int64_t>(inside % size), 0, true}, access, true);
    field.variable = member.name;
    return field;
  }
  return {Verdict::OutsideType};
}

FieldRef Fields::locate_either(const Type& type, View view, const isa::MemoryAccess& access) {
  if (view.kind != View::Kind::TwoFields || !type.is_record()) return {Verdict::OutsideType};
  const View first{&type, view.offset, 0, true};
  FieldRef field = locate(first, access, false);
  if (field.fit != Fit::Exact || locate(first.shifted(view.stride), access, false).fit != Fit::Exact)
    return {Verdict::OutsideType};
  field.to_alternative = view.stride;
  return field;
}

FieldRef::Fit Fields::fit_in_record(const Type& record, uint64_t start, const isa::MemoryAccess& access,
                                    uint32_t largest_stride) {
  const Type* type = &record;
  uint64_t offset = start;
  while (!type->is_scalar()) {
    if (!take_step()) return Fit::Partial;
    if (type->kind == TypeKind::Array) {
      // Records that follow a flexible array of bytes show by the steps that the code takes over them.
      const bool is_flexible_buffer = type->size <= 1 && type->element->size == 1;
      if (is_flexible_buffer && access.is_integer && access.size > 1 && largest_stride > access.size)
        return Fit::None;
      type = type->element;
      offset %= type->size;
      continue;
    }
    const std::vector<const Member*> members = choose(*type, offset, access);
    // Vector stores clear padding along with the fields.
    if (members.empty()) return access.is_integer && type->is_record() ? Fit::None : Fit::Partial;
    if (members[0]->bit_count != 0) return Fit::Exact;
    if (members.size() > 1) return fitness(*type, offset, access) > 1 ? Fit::Exact : Fit::Partial;
    type = members[0]->type;
    offset -= members[0]->offset;
  }
  if (access.is_float && type->kind != TypeKind::Float)
    return access.reads && type->kind == TypeKind::Pointer ? Fit::None : Fit::Partial;
  if (offset == 0 && access.size == type->size) return Fit::Exact;
  const bool runs_on = access.is_integer && offset + access.size > type->size;
  if (splits_scalar(*type, offset, access) || (runs_on && is_inside_scalar(record, start + access.size)))
    return Fit::None;
  return Fit::Partial;
}

// Whether `offset` is in a scalar member, and not at its start.
bool Fields::is_inside_scalar(const Type& record, uint64_t offset) {
  for (const Type* type = &record; take_step();) {
    if (type->is_scalar()) return offset != 0;
    if (type->kind == TypeKind::Array) {
      type = type->element;
      offset %= type->size;
      continue;
    }
    const std::vector<const Member*> members = choose(*type, offset, {.size = 1});
    if (type->kind != TypeKind::Struct || members.size() != 1 || members[0]->bit_count != 0) break;
    type = members[0]->type;
    offset -= members[0]->offset;
  }
  return false;
}

bool Fields::is_better(const FieldRef& first, const FieldRef& second) {
  if (first.fit != second.fit || !first) return first.fit > second.fit;
  return first.type->size >= second.type->size && !types_.same(*first.type, *second.type) &&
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
    const std::vector<const Member*> members = choose(*type, offset, {.size = types_.pointer_size()});
    if (members.size() != 1) break;
    type = members[0]->type;
    offset -= members[0]->offset;
  }
  return nullptr;
}

}  // namespace perfsift::datatype
