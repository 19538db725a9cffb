#include "dwarf/scope_names.h"

#include <dwarf.h>

#include <algorithm>

#include "dwarf/entries.h"

namespace perfsift::dwarf {

const std::vector<void*>& ScopeNames::children_of(Dwarf_Die scope) {
  const auto [known, added] = children_.try_emplace(scope.addr);
  if (added) {
    walk_below(scope, [&children = known->second](Dwarf_Die& child, size_t) {
      children.push_back(child.addr);
      return Walk::Skip;
    });
  }
  return known->second;
}

std::vector<Dwarf_Die> ScopeNames::scopes_of(Dwarf_Die entry, unsigned depth) {
  constexpr unsigned deepest = 32;
  entry = declaring_entry(entry);
  std::vector<Dwarf_Die> scopes;
  Dwarf_Die scope;
  if (!dwarf_diecu(&entry, &scope, nullptr, nullptr)) return scopes;
  for (; depth < deepest; ++depth) {
    const std::vector<void*>& children = children_of(scope);
    const auto after = std::ranges::upper_bound(children, entry.addr);
    if (after == children.begin() || *std::prev(after) == entry.addr) break;
    scope = {.addr = *std::prev(after), .cu = entry.cu};
    if (dwarf_tag(&scope) == DW_TAG_lexical_block) continue;
    if (dwarf_hasattr(&scope, DW_AT_specification) || dwarf_hasattr(&scope, DW_AT_abstract_origin))
      scopes = scopes_of(scope, depth + deepest / 4);
    scopes.push_back(scope);
  }
  return scopes;
}

std::string ScopeNames::prefix_of(Dwarf_Die entry) {
  std::string prefix;
  for (const Dwarf_Die& scope : scopes_of(entry)) {
    const std::string_view name = name_of(scope);
    prefix.append(name.empty() ? "{...}" : name).append("::");
  }
  return prefix;
}

std::string_view ScopeNames::name_of(Dwarf_Die scope) {
  const std::string_view name = text_of(target_of(scope, DW_AT_signature).value_or(scope), DW_AT_name);
  return name.empty() && dwarf_tag(&scope) == DW_TAG_namespace ? "(anonymous namespace)" : name;
}

}  // namespace perfsift::dwarf
