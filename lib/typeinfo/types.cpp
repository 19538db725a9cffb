#include "typeinfo/types.h"

#include <algorithm>

namespace perfsift::typeinfo {

std::span<const Member> Types::keep_members(const Type& record) {
  std::vector<Member> found = record.is_record() ? read_members(record) : std::vector<Member>();
  std::ranges::stable_sort(found, {}, &Member::offset);
  // A member whose class is defined nowhere still takes the room up to the next one.
  for (size_t index = 0; index < found.size(); ++index) {
    const uint64_t end = index + 1 < found.size() ? found[index + 1].offset : record.size;
    if (found[index].type->kind == Type::Kind::Declared && end > found[index].offset)
      found[index].size = end - found[index].offset;
  }
  return record.members_.emplace(std::move(found));
}

const Type& Types::definition(const Type& type) {
  if (type.kind != Type::Kind::Declared) return type;
  if (type.definition_ == nullptr) type.definition_ = &find_definition(type);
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
