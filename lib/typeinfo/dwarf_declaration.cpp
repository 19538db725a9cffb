// DwarfTypes::declaration(): a struct's source, as far as the DWARF has it.

#include <dwarf.h>
#include <fmt/format.h>

#include <algorithm>

#include "dwarf/entries.h"
#include "typeinfo/c_speller.h"
#include "typeinfo/declaration.h"
#include "typeinfo/dwarf_tags.h"
#include "typeinfo/rust_spelling.h"

namespace perfsift::typeinfo {
namespace {

std::optional<Language> source_language(Dwarf_Die entry) {
  const int language = language_of(entry);
  if (dwarf::is_c_language(language)) return Language::C;
  if (language == DW_LANG_Rust) return Language::Rust;
  return dwarf::is_cxx_language(language) ? std::optional(Language::Cxx) : std::nullopt;
}

// dwarf_decl_file() does not know DWARF 5's file 0.
std::string declaring_file(Dwarf_Die entry) {
  const auto number = dwarf::number_of(entry, DW_AT_decl_file);
  std::optional<Dwarf_Die> unit = unit_of(entry);
  Dwarf_Files* files = nullptr;
  if (!number || !unit || !dwarf_hasattr(&*unit, DW_AT_stmt_list) ||
      dwarf_getsrcfiles(&*unit, &files, nullptr) != 0)
    return {};
  const char* path = dwarf_filesrc(files, *number, nullptr, nullptr);
  return path != nullptr ? path : "";
}

// The typedef that follows the closing brace, as in "typedef struct node { ... } node_t;".
std::string_view closing_typedef(Dwarf_Die record, Dwarf_Die last_member) {
  constexpr uint64_t most_lines_between = 3;
  const uint64_t last_line = dwarf::number_of(last_member, DW_AT_decl_line).value_or(0);
  std::string_view name;
  const std::optional<Dwarf_Die> unit = unit_of(record);
  if (!unit) return name;
  dwarf::walk_below(*unit, [&](Dwarf_Die& entry, size_t) {
    const auto target =
        dwarf_tag(&entry) == DW_TAG_typedef ? dwarf::target_of(entry, DW_AT_type) : std::nullopt;
    if (target && target->addr == record.addr &&
        dwarf::number_of(entry, DW_AT_decl_file) == dwarf::number_of(record, DW_AT_decl_file) &&
        dwarf::number_of(entry, DW_AT_decl_line).value_or(0) - last_line <= most_lines_between)
      name = dwarf::text_of(entry, DW_AT_name);
    return name.empty() ? dwarf::Walk::Skip : dwarf::Walk::Stop;
  });
  return name;
}

Visibility visibility_of(Dwarf_Die member, Visibility usual) {
  const auto access = dwarf::number_of(member, DW_AT_accessibility);
  if (!access) return usual;
  return *access == DW_ACCESS_public    ? Visibility::Public
         : *access == DW_ACCESS_private ? Visibility::Private
                                        : Visibility::Protected;
}

bool declares_more_than_data(Dwarf_Die entry) {
  const int tag = dwarf_tag(&entry);
  if (tag == DW_TAG_member) return dwarf_hasattr(&entry, DW_AT_declaration);
  return !dwarf_hasattr(&entry, DW_AT_artificial) && dwarf_hasattr(&entry, DW_AT_name) &&
         tag != DW_TAG_template_type_parameter && tag != DW_TAG_template_value_parameter;
}

bool has_byte_order(Dwarf_Die member) {
  std::optional<Dwarf_Die> type = dwarf::target_of(member, DW_AT_type);
  for (unsigned depth = 0; type && depth < Type::deepest_nesting; ++depth) {
    if (dwarf_hasattr(&*type, DW_AT_endianity)) return true;
    if (dwarf_tag(&*type) == DW_TAG_pointer_type) break;
    type = dwarf::target_of(*type, DW_AT_type);
  }
  return false;
}

std::string rust_type_text(Types& types, const Type& type, std::string_view owner, unsigned depth = 0) {
  if (type.kind != Type::Kind::Array || depth > Type::deepest_nesting)
    return rust_source_name(types.full_name(type), owner);
  return fmt::format("[{}; {}]", rust_type_text(types, *type.element, owner, depth + 1),
                     type.size / type.element->size);
}

void write_in_rust(Types& types, const Type& record, Declaration& declaration) {
  uint64_t of_members = 1;
  bool borrows = false;
  for (DeclaredMember& member : declaration.members) {
    of_members = std::max(of_members, member.alignment);
    std::string type = rust_type_text(types, *member.type, types.full_name(record));
    for (size_t at = 0; (at = type.find('&', at)) != std::string::npos; borrows = true)
      type.insert(++at, "'a ");
    member.text = fmt::format("{}{}: {},", member.visibility == Visibility::Public ? "pub " : "",
                              rust_identifier(member.name), type);
  }
  declaration.opening = {
      declaration.alignment > of_members ? fmt::format("#[repr(C, align({}))]", declaration.alignment)
                                         : "#[repr(C)]",
      fmt::format("{}struct {}{} {{", declaration.first_visibility == Visibility::Public ? "pub " : "",
                  record.name_without_arguments(), borrows ? "<'a>" : "")};
  declaration.closing = "}";
}

}  // namespace

std::optional<Declaration> DwarfTypes::declaration(const Type& record) {
  Dwarf_Die entry = own(record).entry;
  const auto language = record.kind == Type::Kind::Struct ? source_language(entry) : std::nullopt;
  if (!language) return std::nullopt;
  Declaration found{.language = *language,
                    .file = declaring_file(entry),
                    .line = static_cast<uint32_t>(dwarf::number_of(entry, DW_AT_decl_line).value_or(0)),
                    .alignment = std::max<uint64_t>(alignment(record).value_or(1), 1),
                    .is_generic = record.name.ends_with('>'),
                    .has_virtual_bases = has_virtual_bases(record)};
  Dwarf_Half version = 0;
  dwarf_cu_info(entry.cu, &version, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  found.may_lack_atomic = *language == Language::C && version < 5;
  if (*language == Language::Rust)
    found.first_visibility = visibility_of(entry, Visibility::Private);
  else if (dwarf_tag(&entry) == DW_TAG_class_type)
    found.first_visibility = Visibility::Private;

  std::vector<Dwarf_Die> entries;  // of the members that the source writes
  dwarf::walk_below(entry, [&](Dwarf_Die& child, size_t) {
    const int tag = dwarf_tag(&child);
    found.has_more_than_data = found.has_more_than_data || declares_more_than_data(child);
    const auto member = tag == DW_TAG_member || tag == DW_TAG_inheritance ? read_member(child) : std::nullopt;
    if (!member) return dwarf::Walk::Skip;
    DeclaredMember& declared = found.members.emplace_back(DeclaredMember{*member});
    declared.is_artificial = dwarf_hasattr(&child, DW_AT_artificial) != 0;
    found.has_byte_order = found.has_byte_order || has_byte_order(child);
    declared.visibility = visibility_of(child, found.first_visibility);
    declared.alignment = std::max({uint64_t{1}, alignment(*member->type).value_or(1),
                                   dwarf::number_of(child, DW_AT_alignment).value_or(1)});
    declared.first_bit = first_bit_of(child, member->type->size).value_or(0);
    if (!declared.is_base && !declared.is_artificial) entries.push_back(child);
    return dwarf::Walk::Skip;
  });

  if (*language == Language::Rust) {
    write_in_rust(*this, record, found);
  } else {
    CSpeller speller(*this, scopes_, entry, *language == Language::Cxx);
    const std::vector<std::string> texts = speller.members(entries);
    auto text = texts.begin();
    for (DeclaredMember& member : found.members) {
      if (member.is_base || member.is_artificial) continue;
      member.text = *text++;
      member.is_declared_with_previous = member.text.empty();
    }
    const std::string_view tag = dwarf::text_of(entry, DW_AT_name);
    const std::string_view alias =
        tag.empty() || entries.empty() ? record.name : closing_typedef(entry, entries.back());
    found.opening = {fmt::format("{}{} {{", alias.empty() ? "" : "typedef ",
                                 speller.head(entry, tag.substr(0, tag.find('<'))))};
    found.closing = alias.empty() ? "};" : fmt::format("}} {};", alias);
    found.inner_types = speller.take_inner_types();
  }
  std::ranges::stable_sort(found.members, {}, &DeclaredMember::first_bit);
  return found;
}

}  // namespace perfsift::typeinfo
