#include "typeinfo/types.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "typeinfo/declaration.h"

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

bool Types::has_virtual_bases(const Type& record) {
  constexpr size_t most_classes = 256;
  std::vector<const Type*> classes{&record};
  for (size_t next = 0; next < std::min(classes.size(), most_classes); ++next) {
    if (!virtual_bases(*classes[next]).empty()) return true;
    for (const Member& member : members(*classes[next]))
      if (member.is_base) classes.push_back(member.type);
  }
  return false;
}

std::optional<Declaration> Types::declaration(const Type& /*record*/) { return std::nullopt; }

std::optional<uint64_t> Types::alignment(const Type& type) {
  return declared_alignment(type) ? std::optional(find_alignment(type, 0)) : std::nullopt;
}

uint64_t Types::find_alignment(const Type& type, unsigned depth) {
  constexpr uint64_t largest_natural = 16;
  if (type.alignment_ != 0) return type.alignment_;
  if (depth > Type::deepest_nesting) return 1;
  uint64_t natural = 1;
  // With 32-bit pointers, a double is aligned to four bytes.
  if (const uint64_t size = std::bit_floor(type.size >> type.is_pair); type.is_scalar())
    natural = std::min<uint64_t>(size, size >= largest_natural ? largest_natural : pointer_size());
  if (type.kind == Type::Kind::Array) natural = find_alignment(*type.element, depth + 1);
  for (const VirtualBase& base : virtual_bases(type))
    natural = std::max(natural, find_alignment(*base.type, depth + 1));
  // Only a member that is out of place, or the size, shows that a struct is packed.
  bool is_packed = false;
  for (const Member& member : members(type)) {
    const uint64_t own = find_alignment(*member.type, depth + 1);
    natural = std::max(natural, own);
    is_packed = is_packed || (member.bit_count == 0 && member.offset % own != 0);
  }
  if (is_packed || natural == 0 || type.size % natural != 0) natural = 1;
  return type.alignment_ = std::gcd(std::max(natural, declared_alignment(type).value_or(1)), type.size);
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
  if (type.name.empty() && type.kind == Type::Kind::Void) return "void";
  std::string text(keyword_of(type));
  if (!text.empty()) text += ' ';
  return text + (type.name.empty() ? list_members(type) : scoped_name(type));
}

std::string Types::list_members(const Type& type) {
  constexpr size_t most_shown = 2;
  std::string text = "{";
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
