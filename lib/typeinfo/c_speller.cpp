// A declarator reads from its name outwards, and DWARF lists a type from the outside in, which is the same
// order. So each step along the chain of types wraps the text so far: a pointer puts a star before it, an
// array or a function puts brackets after it, and the first type with a name ends the chain as the specifier.

#include "typeinfo/c_speller.h"

#include <dwarf.h>
#include <fmt/ranges.h>

#include "dwarf/entries.h"
#include "typeinfo/dwarf_tags.h"
#include "typeinfo/type_spelling.h"

namespace perfsift::typeinfo {
namespace {

std::optional<Dwarf_Die> type_of(Dwarf_Die entry) { return dwarf::target_of(entry, DW_AT_type); }

std::string_view qualifier_for(int tag) {
  switch (tag) {
    case DW_TAG_const_type: return "const ";
    case DW_TAG_volatile_type: return "volatile ";
    case DW_TAG_restrict_type: return "__restrict ";
    case DW_TAG_atomic_type: return "_Atomic ";
    default: return "";
  }
}

// Brackets bind more tightly than a star.
std::string before_brackets(const std::string& declarator) {
  const bool is_pointer = declarator.starts_with('*') || declarator.starts_with('&') ||
                          declarator.find("::*") < declarator.find('(');
  return is_pointer ? "(" + declarator + ")" : declarator;
}

std::string joined(const CSpeller::Parts& parts) {
  return parts.declarator.empty() ? parts.specifier : parts.specifier + " " + parts.declarator;
}

void erase_all(std::string& text, std::string_view part) {
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos;) text.erase(at, part.size());
}

std::string base_type_name(Dwarf_Die type) {
  if (dwarf::number_of(type, DW_AT_encoding) != uint64_t{DW_ATE_complex_float})
    return usual_spelling(dwarf::text_of(type, DW_AT_name));
  const uint64_t size = dwarf::number_of(type, DW_AT_byte_size).value_or(0);
  return size == 8 ? "float _Complex" : size == 16 ? "double _Complex" : "long double _Complex";
}

std::string enumerator_text(Dwarf_Die enumerator) {
  const std::string_view name = dwarf::text_of(enumerator, DW_AT_name);
  Dwarf_Attribute attribute;
  Dwarf_Sword value = 0;
  if (dwarf_attr(&enumerator, DW_AT_const_value, &attribute) &&
      (attribute.form == DW_FORM_sdata || attribute.form == DW_FORM_implicit_const) &&
      dwarf_formsdata(&attribute, &value) == 0)
    return fmt::format("{} = {}", name, value);
  return fmt::format("{} = {}", name, dwarf::number_of(enumerator, DW_AT_const_value).value_or(0));
}

std::array<uint64_t, 3> position_of(Dwarf_Die entry) {
  return {dwarf::number_of(entry, DW_AT_decl_file).value_or(0),
          dwarf::number_of(entry, DW_AT_decl_line).value_or(0),
          dwarf::number_of(entry, DW_AT_decl_column).value_or(0)};
}

// The entries of a record's own data members, as the source orders them.
std::vector<Dwarf_Die> data_members_of(Dwarf_Die record) {
  std::vector<Dwarf_Die> found;
  dwarf::walk_below(record, [&](Dwarf_Die& entry, size_t) {
    if (dwarf_tag(&entry) == DW_TAG_member && !dwarf_hasattr(&entry, DW_AT_declaration))
      found.push_back(entry);
    return dwarf::Walk::Skip;
  });
  return found;
}

}  // namespace

CSpeller::CSpeller(DwarfTypes& types, dwarf::ScopeNames& scopes, Dwarf_Die record, bool is_cxx)
    : types_(types), scopes_(scopes), record_(record), is_cxx_(is_cxx), last_member_(record) {
  for (const Dwarf_Die& entry : data_members_of(record)) {
    member_names_.insert(dwarf::text_of(entry, DW_AT_name));
    if (position_of(entry) > position_of(last_member_)) last_member_ = entry;
  }
}

std::vector<std::string> CSpeller::members(std::span<const Dwarf_Die> entries) {
  std::vector<std::string> texts(entries.size());
  const void* open_type = nullptr;
  size_t open = 0;
  for (size_t index = 0; index < entries.size(); ++index) {
    const Parts parts = member(entries[index]);
    if (parts.anonymous_type != nullptr && parts.anonymous_type == open_type) {
      texts[open].insert(texts[open].size() - 1, ", " + parts.declarator);
      continue;
    }
    texts[open = index] = joined(parts) + ";";
    open_type = parts.anonymous_type;
  }
  return texts;
}

CSpeller::Parts CSpeller::member(Dwarf_Die entry) {
  Parts parts = declare(type_of(entry), std::string(dwarf::text_of(entry, DW_AT_name)));
  const uint64_t asked = dwarf::number_of(entry, DW_AT_alignment).value_or(1);
  if (const auto bits = dwarf::number_of(entry, DW_AT_bit_size))
    parts.declarator += fmt::format(" : {}", *bits);
  else if (asked > types_.alignment(types_.definition(types_.of(entry))).value_or(1))
    parts.specifier.insert(0, fmt::format("{}({}) ", is_cxx_ ? "alignas" : "_Alignas", asked));
  return parts;
}

CSpeller::Parts CSpeller::declare(std::optional<Dwarf_Die> type, std::string declarator,
                                  std::string qualifiers) {
  if (!type) return {qualifiers + "void", std::move(declarator)};
  if (steps_left_-- <= 0 || depth_ > 4 * Type::deepest_nesting) return {"...", std::move(declarator)};
  Dwarf_Die entry = dwarf::target_of(*type, DW_AT_signature).value_or(*type);
  const int tag = dwarf_tag(&entry);
  Parts parts;
  ++depth_;
  if (const std::string_view qualifier = qualifier_for(tag); !qualifier.empty()) {
    if (qualifiers.find(qualifier) == std::string::npos) qualifiers += qualifier;
    parts = declare(type_of(entry), std::move(declarator), std::move(qualifiers));
  } else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
             tag == DW_TAG_rvalue_reference_type || tag == DW_TAG_ptr_to_member_type) {
    parts = declare_pointer(entry, declarator, qualifiers);
  } else if (tag == DW_TAG_array_type) {
    parts = declare_array(entry, std::move(declarator), qualifiers);
  } else if (tag == DW_TAG_subroutine_type) {
    parts = declare_function(entry, declarator);
  } else if (dwarf::text_of(entry, DW_AT_name).empty()) {
    parts = {qualifiers + definition_of(entry), std::move(declarator), entry.addr};
  } else {
    parts = {qualifiers + name_of(entry), std::move(declarator)};
  }
  --depth_;
  return parts;
}

CSpeller::Parts CSpeller::declare_pointer(Dwarf_Die pointer, const std::string& declarator,
                                          const std::string& qualifiers) {
  const int tag = dwarf_tag(&pointer);
  std::string mark = tag == DW_TAG_reference_type ? "&" : tag == DW_TAG_rvalue_reference_type ? "&&" : "*";
  if (const auto owner = dwarf::target_of(pointer, DW_AT_containing_type))
    mark = scopes_.prefix_of(*owner).append(dwarf::text_of(*owner, DW_AT_name)) + "::*";
  return declare(type_of(pointer), mark + qualifiers + declarator);
}

CSpeller::Parts CSpeller::declare_array(Dwarf_Die array, std::string declarator,
                                        const std::string& qualifiers) {
  if (dwarf_hasattr(&array, DW_AT_GNU_vector)) {
    Parts parts = declare(type_of(array), std::move(declarator), qualifiers);
    parts.specifier += fmt::format(" __attribute__((vector_size({})))", types_.at(array).size);
    return parts;
  }
  declarator = before_brackets(declarator);
  dwarf::walk_below(array, [&](Dwarf_Die& range, size_t) {
    std::optional<uint64_t> length = dwarf::number_of(range, DW_AT_count);
    if (const auto last = dwarf::number_of(range, DW_AT_upper_bound)) length = *last + 1;
    declarator += length ? fmt::format("[{}]", *length) : "[]";
    return dwarf::Walk::Skip;
  });
  return declare(type_of(array), std::move(declarator), qualifiers);
}

CSpeller::Parts CSpeller::declare_function(Dwarf_Die function, const std::string& declarator) {
  const bool has_prototype = is_cxx_ || dwarf_hasattr(&function, DW_AT_prototyped);
  std::vector<std::string> parameters;
  std::string_view of_this;
  dwarf::walk_below(function, [&](Dwarf_Die& entry, size_t) {
    if (dwarf_tag(&entry) == DW_TAG_unspecified_parameters) {
      if (has_prototype) parameters.emplace_back("...");
    } else if (const Parts parts = declare(type_of(entry), ""); !dwarf_hasattr(&entry, DW_AT_artificial)) {
      parameters.push_back(joined(parts));
    } else if (parts.specifier.starts_with("const ")) {
      of_this = " const";
    }
    return dwarf::Walk::Skip;
  });
  if (parameters.empty() && has_prototype && !is_cxx_) parameters.emplace_back("void");
  return declare(type_of(function),
                 fmt::format("{}({}){}", before_brackets(declarator), fmt::join(parameters, ", "), of_this));
}

std::string CSpeller::name_of(Dwarf_Die type) {
  if (dwarf_tag(&type) == DW_TAG_base_type) return base_type_name(type);
  const std::string_view keyword = keyword_for(dwarf_tag(&type));
  const std::string_view own = dwarf::text_of(type, DW_AT_name);
  if (!is_cxx_) {
    if (keyword.empty()) return std::string(own);
    if (is_defined_inside(type) && defined_.insert(type.addr).second) {
      std::string definition = definition_of(type) + ";";
      inner_types_.push_back(std::move(definition));
    }
    return fmt::format("{} {}", keyword, own);
  }
  // The scopes that it shares with the struct need no mention, and a function cannot be named as one.
  std::vector<Dwarf_Die> around = scopes_.scopes_of(record_);
  around.push_back(record_);
  std::string name;
  for (size_t level = 0; Dwarf_Die scope : scopes_.scopes_of(type)) {
    const std::string_view scope_name = dwarf::ScopeNames::name_of(scope);
    const bool is_shared =
        name.empty() && level < around.size() && scope_name == dwarf::ScopeNames::name_of(around[level]);
    if (!is_shared && dwarf_tag(&scope) != DW_TAG_subprogram) name.append(scope_name).append("::");
    ++level;
  }
  // A member may hide the name, and a pointer may be the first to declare it.
  const bool needs_keyword = name.empty() && !keyword.empty() && !own.ends_with('>') &&
                             (member_names_.contains(own) || dwarf_hasattr(&type, DW_AT_declaration));
  name += own;
  for (const std::string_view unspoken : {"(anonymous namespace)::", "__cxx11::", "__1::"})
    erase_all(name, unspoken);
  return needs_keyword ? fmt::format("{} {}", keyword, name)
                       : without_default_arguments(usual_spelling(name));
}

// C gives such a type the scope of the file, so only its position tells.
bool CSpeller::is_defined_inside(Dwarf_Die type) const {
  return !dwarf_hasattr(&type, DW_AT_declaration) && position_of(type) > position_of(record_) &&
         position_of(type) <= position_of(last_member_);
}

std::string CSpeller::head(Dwarf_Die record, std::string_view name) {
  std::string text(keyword_for(dwarf_tag(&record)));
  uint64_t of_members = 1;
  for (const Dwarf_Die& entry : data_members_of(record))
    of_members = std::max({of_members, dwarf::number_of(entry, DW_AT_alignment).value_or(1),
                           types_.alignment(types_.of(entry)).value_or(1)});
  const uint64_t own = types_.alignment(types_.at(record)).value_or(1);
  if (own < of_members)
    text += " __attribute__((packed))";
  else if (own > of_members && dwarf_hasattr(&record, DW_AT_alignment))
    text += is_cxx_ ? fmt::format(" alignas({})", own) : fmt::format(" __attribute__((aligned({})))", own);
  if (!name.empty()) text.append(" ").append(name);

  std::string_view separator = " : ";
  dwarf::walk_below(record, [&](Dwarf_Die& entry, size_t) {
    if (dwarf_tag(&entry) != DW_TAG_inheritance) return dwarf::Walk::Skip;
    text += std::exchange(separator, ", ");
    if (const auto access = dwarf::number_of(entry, DW_AT_accessibility))
      text += *access == DW_ACCESS_public    ? "public "
              : *access == DW_ACCESS_private ? "private "
                                             : "protected ";
    if (dwarf_hasattr(&entry, DW_AT_virtuality)) text += "virtual ";
    const std::string base = declare(type_of(entry), "").specifier;
    const bool has_keyword = base.starts_with("class ") || base.starts_with("struct ");
    text += has_keyword ? base.substr(base.find(' ') + 1) : base;
    return dwarf::Walk::Skip;
  });
  return text;
}

std::string CSpeller::definition_of(Dwarf_Die type) {
  const std::string_view name = dwarf::text_of(type, DW_AT_name);
  if (dwarf_tag(&type) != DW_TAG_enumeration_type) {
    std::vector<std::string> texts = members(data_members_of(type));
    std::erase(texts, "");
    return fmt::format("{} {{ {} }}", head(type, name), fmt::join(texts, " "));
  }
  std::vector<std::string> enumerators;
  dwarf::walk_below(type, [&](Dwarf_Die& entry, size_t) {
    enumerators.push_back(enumerator_text(entry));
    return dwarf::Walk::Skip;
  });
  std::string text = "enum";
  const uint64_t size = types_.at(type).size;
  if (size < 4 && !is_cxx_) text += " __attribute__((packed))";
  if (!name.empty()) text.append(" ").append(name);
  if (size != 4 && is_cxx_ && type_of(type)) text += " : " + declare(type_of(type), "").specifier;
  return fmt::format("{} {{ {} }}", text, fmt::join(enumerators, ", "));
}

}  // namespace perfsift::typeinfo
