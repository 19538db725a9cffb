#include <algorithm>

#include "datatype/fields.h"

namespace perfsift::datatype {

using typeinfo::Member;

std::string Fields::path(const FieldRef& field, const isa::MemoryAccess& access) {
  if (!field.type->is_record()) {
    const Referrer* referrer = field.variable.empty() ? referrer_of(field.referrer) : nullptr;
    return referrer != nullptr ? spell(*referrer) : std::string(field.variable);
  }
  std::string first = path_in(*field.type, field.offset, access, field.is_indexed);
  if (field.is_span) return first + "...";
  if (field.to_alternative == 0) return first;
  const std::string second = path_in(*field.type, field.offset + field.to_alternative, access, false);
  const std::string_view common(first.begin(), std::ranges::mismatch(first, second).in1);
  const size_t shared = common.find_last_of(".:") + 1;
  const std::string list = first.substr(shared) + "|" + second.substr(shared);
  return shared == 0 ? list : first.substr(0, shared) + "{" + list + "}";
}

std::string Fields::path_in(const Type& record, uint64_t offset, const isa::MemoryAccess& access,
                            bool is_indexed) {
  std::string text;
  start_query();
  append_path(text, record, offset, access, is_indexed);
  return text;
}

std::string Fields::spell(const Referrer& referrer) {
  std::string text(referrer.indirections, '*');
  if (referrer.record == nullptr) return text.append(referrer.variable);
  const std::string_view name = referrer.record->name_without_arguments();
  if (!name.empty()) text.append(name).append(".");
  return text + path_in(*referrer.record, referrer.offset, {.size = types_.pointer_size()}, false);
}

void Fields::append_path(std::string& path, const Type& type, uint64_t offset,
                         const isa::MemoryAccess& access, bool is_indexed) {
  constexpr size_t most_alternatives = 3;
  if (!take_step()) return;
  if (type.kind == Type::Kind::Array) {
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
  // An access without a size is about all of the member that starts there.
  const bool is_whole =
      access.size == 0 && offset == member.offset && !member.is_base && !member.name.empty();
  if (member.bit_count == 0 && !is_wrapper && !is_whole)
    append_path(path, *member.type, offset - member.offset, access, is_indexed);
  if (path.ends_with("::")) path.resize(path.size() - 2);
}

std::string_view member_label(const Member& member) {
  if (member.is_base) return member.type->name_without_arguments();
  if (member.is_tag) return "(tag)";
  if (member.is_virtual_table_pointer()) return "(vptr)";
  // Rust writes the fields of a tuple as __0, __1.
  const bool is_position = member.name.starts_with("__") && member.name.size() > 2 &&
                           member.name.find_first_not_of("0123456789", 2) == std::string_view::npos;
  return is_position ? member.name.substr(2) : member.name;
}

}  // namespace perfsift::datatype
