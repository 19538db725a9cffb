#include "dwarf/functions.h"

#include <dwarf.h>

#include "dwarf/entries.h"
#include "dwarf/reader.h"

namespace perfsift::dwarf {
namespace {

// Compilers stay far below this.
constexpr size_t deepest_inlining = 1024;

}  // namespace

InlineTree::InlineTree(const Reader& reader, Dwarf_Die function) : scopes_{{function.addr}} {
  std::vector<RangeMap::Entry> ranges;
  std::vector<ScopeId> enclosing{ScopeId(0)};  // by depth in the DWARF, where blocks count too
  walk_below(function, [&](Dwarf_Die& entry, size_t depth) {
    const int tag = dwarf_tag(&entry);
    if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block && tag != DW_TAG_try_block &&
        tag != DW_TAG_catch_block)
      return Walk::Skip;
    if (depth >= deepest_inlining || ranges.size() > RangeMap::most_ranges) return Walk::Skip;
    enclosing.resize(depth + 1);
    ScopeId scope = enclosing.back();
    if (tag == DW_TAG_inlined_subroutine) {
      scopes_.push_back({target_of(entry, DW_AT_abstract_origin).value_or(entry).addr, scope,
                         scopes_[scope.index()].depth + 1,
                         static_cast<uint32_t>(number_of(entry, DW_AT_call_file).value_or(UINT32_MAX)),
                         static_cast<uint32_t>(number_of(entry, DW_AT_call_line).value_or(0))});
      scope = ScopeId(scopes_.size() - 1);
      reader.for_each_range(entry, [&](AddressRange range) { ranges.push_back({range, scope.index()}); });
    }
    enclosing.push_back(scope);
    return Walk::Enter;
  });
  inlined_ = RangeMap(std::move(ranges), RangeMap::OnOverlap::HighestWins);
}

InlineTree::Innermost InlineTree::innermost_at(ElfAddress address) const {
  const RangeMap::Entry* range = inlined_.at_or_after(address);
  if (!range) return {scopes_.data(), ElfAddress(UINT64_MAX)};
  if (address < range->start) return {scopes_.data(), range->start};
  return {&scopes_[range->value], range->end};
}

FunctionIndex::FunctionIndex(const Reader& reader, Dwarf_Die unit) {
  const bool types_hold_code = !is_c_language(dwarf_srclang(&unit));
  std::vector<RangeMap::Entry> ranges;
  walk_below(unit, [&](Dwarf_Die& entry, size_t) {
    switch (dwarf_tag(&entry)) {
      case DW_TAG_subprogram: break;
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_lexical_block: return Walk::Enter;
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
      case DW_TAG_enumeration_type: return types_hold_code ? Walk::Enter : Walk::Skip;
      default: return Walk::Skip;
    }
    if (ranges.size() > RangeMap::most_ranges) return Walk::Skip;
    if (has_code(entry)) {
      const size_t before = ranges.size();
      const auto number = static_cast<uint32_t>(functions_.size());
      reader.for_each_range(entry, [&](AddressRange range) { ranges.push_back({range, number}); });
      if (ranges.size() > before) functions_.emplace_back(entry.addr);
    }
    // Lambdas and the methods of local classes are inside their function, even if that has no code.
    return Walk::Enter;
  });
  // Of folded functions that all claim the code, the line table follows the first too.
  map_ = RangeMap(std::move(ranges), RangeMap::OnOverlap::LowestWins);
}

const Function* FunctionIndex::at(ElfAddress address) const {
  const RangeMap::Entry* range = map_.at(address);
  return range ? &functions_[range->value] : nullptr;
}

}  // namespace perfsift::dwarf
