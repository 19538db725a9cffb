#include "typeinfo/types.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace perfsift::typeinfo {

Types::Types() {
  untyped_pointer_.kind = Type::Kind::Pointer;
  untyped_pointer_.size = 8;
  untyped_pointer_.target_ = &nothing_;
  untyped_pointer_.full_name_ = "void*";
}

std::span<const Member> Types::keep_members(const Type& record) {
  std::vector<Member> found = record.is_record() ? read_members(record) : std::vector<Member>();
  if (record.name.starts_with("__aligned_membuf<") || record.name.starts_with("__aligned_buffer<")) {
    const Type* payload = first_argument(record);
    if (payload != nullptr && (payload->is_record() || payload->is_scalar()))
      found = {{.type = payload, .size = payload->size}};
  }
  std::ranges::stable_sort(found, {}, &Member::offset);
  // A member whose class is defined nowhere still takes the room up to the next one.
  for (size_t index = 0; index < found.size(); ++index) {
    const uint64_t end = index + 1 < found.size() ? found[index + 1].offset : record.size;
    if (found[index].type->kind == Type::Kind::Declared && end > found[index].offset)
      found[index].size = end - found[index].offset;
  }
  return record.members_.emplace(std::move(found));
}

std::optional<uint64_t> Types::alignment(const Type& type) {
  constexpr size_t most_parts = 4096;
  constexpr uint64_t largest_natural = 16;
  if (!declared_alignment(type)) return std::nullopt;
  uint64_t largest = 1;
  std::vector<const Type*> parts{&type};
  for (size_t next = 0; next < std::min(parts.size(), most_parts); ++next) {
    const Type& part = *parts[next];
    largest = std::max(largest, part.is_scalar() ? std::min(std::bit_floor(part.size), largest_natural)
                                                 : declared_alignment(part).value_or(1));
    if (part.kind == Type::Kind::Array) parts.push_back(part.element);
    for (const Member& member : members(part)) parts.push_back(member.type);
  }
  // The size of a packed struct need not be a multiple of its members' alignments.
  return std::gcd(largest, type.size);
}

const Type& Types::definition(const Type& type) {
  if (type.definition_ == nullptr) {
    const Type* found = type.kind == Type::Kind::Declared ? find_definition(type) : nullptr;
    type.definition_ = found != nullptr ? found : &type;
  }
  return *type.definition_;
}

const std::string& Types::full_name(const Type& type) {
  if (type.full_name_.empty()) type.full_name_ = spell(type, 0);
  return type.full_name_;
}

std::string Types::spell(const Type& type, unsigned depth) {
  if (depth > Type::deepest_nesting) return "...";
  if (type.kind == Type::Kind::Array) {
    std::string lengths;
    const Type* inner = &type;
    for (; inner->kind == Type::Kind::Array; inner = inner->element)
      lengths += inner->size == 0 ? "[]" : "[" + std::to_string(inner->size / inner->element->size) + "]";
    return spell(*inner, depth + 1) + lengths;
  }
  if (type.kind == Type::Kind::Function) return spell(target(type), depth + 1) + "()";
  if (type.kind == Type::Kind::Pointer && type.name.empty()) {
    const Type& pointee = target(type);
    if (pointee.kind == Type::Kind::Function) return spell(target(pointee), depth + 1) + "(*)()";
    return spell(pointee, depth + 1) + "*";
  }
  if (type.name.empty()) return type.kind == Type::Kind::Void ? "void" : spell_anonymous(type);
  return std::string(keyword_of(type)) + scoped_name(type);
}

std::string Types::spell_anonymous(const Type& type) {
  constexpr size_t most_shown = 2;
  std::string text = std::string(keyword_of(type)) + "{";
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
  if (a.name != b.name || a.unit == b.unit)
    return a.is_scalar() && a.kind == b.kind && a.size == b.size && full_name(a) == full_name(b);
  const bool is_declared = a.kind == Type::Kind::Declared || b.kind == Type::Kind::Declared;
  return (is_declared || (a.kind == b.kind && a.size == b.size)) && full_name(a) == full_name(b);
}

}  // namespace perfsift::typeinfo
