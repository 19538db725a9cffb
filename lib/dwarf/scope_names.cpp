#include "dwarf/scope_names.h"

#include <dwarf.h>

#include <algorithm>

#include "dwarf/entries.h"

namespace perfsift::dwarf {

const std::vector<Dwarf_Die>& ScopeNames::children_of(Dwarf_Die scope) {
  const auto [known, added] = children_.try_emplace(scope.addr);
  if (added) {
    walk_below(scope, [&children = known->second](Dwarf_Die& child, size_t) {
      children.push_back(child);
      return Walk::Skip;
    });
  }
  return known->second;
}

std::string ScopeNames::prefix_of(Dwarf_Die entry, unsigned depth) {
  constexpr unsigned deepest = 32;
  // What is defined outside its scope refers to a declaration inside it.
  if (const auto declaration = target_of(entry, DW_AT_specification)) entry = *declaration;
  Dwarf_Die scope;
  if (!dwarf_diecu(&entry, &scope, nullptr, nullptr)) return {};
  std::string prefix;
  for (; depth < deepest; ++depth) {
    const std::vector<Dwarf_Die>& children = children_of(scope);
    const auto after = std::ranges::upper_bound(children, entry.addr, {}, &Dwarf_Die::addr);
    if (after == children.begin() || std::prev(after)->addr == entry.addr) break;
    scope = *std::prev(after);
    const int tag = dwarf_tag(&scope);
    if (tag == DW_TAG_lexical_block) continue;
    if (dwarf_hasattr(&scope, DW_AT_specification)) prefix = prefix_of(scope, depth + deepest / 4);
    const std::string_view name = text_of(target_of(scope, DW_AT_signature).value_or(scope), DW_AT_name);
    prefix.append(!name.empty()             ? name
                  : tag == DW_TAG_namespace ? "(anonymous namespace)"
                                            : "{...}")
        .append("::");
  }
  return prefix;
}

}  // namespace perfsift::dwarf
