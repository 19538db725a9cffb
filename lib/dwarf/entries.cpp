#include "dwarf/entries.h"

#include <dwarf.h>

namespace perfsift::dwarf {

std::optional<uint64_t> number_of(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&entry, attribute, &found), &value) != 0) return std::nullopt;
  return value;
}

std::optional<Dwarf_Die> target_of(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute reference;
  return dwarf_attr(&entry, attribute, &reference) ? follow(reference) : std::nullopt;
}

std::optional<Dwarf_Die> follow(Dwarf_Attribute reference) {
  if (reference.form == DW_FORM_ref_sup4 || reference.form == DW_FORM_ref_sup8)
    reference.form = DW_FORM_GNU_ref_alt;
  Dwarf_Die target;
  if (!dwarf_formref_die(&reference, &target)) return std::nullopt;
  return target;
}

Dwarf_Die declaring_entry(Dwarf_Die entry) {
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_specification})
    entry = target_of(entry, link).value_or(entry);
  return entry;
}

std::optional<Dwarf_Attribute> inherited_attribute(Dwarf_Die entry, unsigned attribute) {
  constexpr int longest_chain = 8;
  for (int step = 0; step < longest_chain; ++step) {
    if (Dwarf_Attribute found; dwarf_hasattr(&entry, attribute) && dwarf_attr(&entry, attribute, &found))
      return found;
    const auto next = target_of(
        entry, dwarf_hasattr(&entry, DW_AT_abstract_origin) ? DW_AT_abstract_origin : DW_AT_specification);
    if (!next) break;
    entry = *next;
  }
  return std::nullopt;
}

std::string_view text_of(Dwarf_Die entry, unsigned attribute) {
  auto found = inherited_attribute(entry, attribute);
  const char* text = found ? dwarf_formstring(&*found) : nullptr;
  return text ? text : std::string_view();
}

std::string_view linkage_name_of(Dwarf_Die function) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name})
    if (const std::string_view name = text_of(function, attribute); !name.empty()) return name;
  return {};
}

std::string_view split_file_name(Dwarf_Die root) {
  const std::string_view name = text_of(root, DW_AT_dwo_name);
  return name.empty() ? text_of(root, DW_AT_GNU_dwo_name) : name;
}

bool has_code(Dwarf_Die scope) {
  return dwarf_hasattr(&scope, DW_AT_low_pc) || dwarf_hasattr(&scope, DW_AT_ranges);
}

std::optional<uint64_t> pushed_constant(const Dwarf_Op& operation) {
  if (operation.atom >= DW_OP_lit0 && operation.atom <= DW_OP_lit31) return operation.atom - DW_OP_lit0;
  if (operation.atom >= DW_OP_const1u && operation.atom <= DW_OP_consts) return operation.number;
  return std::nullopt;
}

bool is_c_language(int language) {
  return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
         language == DW_LANG_C11;
}

bool is_cxx_language(int language) {
  constexpr int cxx_17 = 0x2a;
  constexpr int cxx_20 = 0x2b;
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 || language == cxx_17 ||
         language == cxx_20;
}

void walk_below(Dwarf_Die root, FunctionRef<Walk(Dwarf_Die&, size_t)> visit) {
  Dwarf_Die entry;
  Dwarf_Die unit;
  Dwarf_Off unit_end = 0;
  if (dwarf_child(&root, &entry) != 0 || !dwarf_diecu(&root, &unit, nullptr, nullptr)) return;
  const Dwarf_Off unit_start = dwarf_dieoffset(&unit) - dwarf_cuoffset(&unit);
  if (dwarf_next_unit(dwarf_cu_getdwarf(root.cu), unit_start, &unit_end, nullptr, nullptr, nullptr, nullptr,
                      nullptr, nullptr, nullptr) != 0)
    return;
  const uint8_t* const end = static_cast<uint8_t*>(unit.addr) + (unit_end - dwarf_dieoffset(&unit));

  for (size_t depth = 0;;) {
    Dwarf_Die next{};
    const Walk walk = visit(entry, depth);
    if (walk == Walk::Stop) return;
    if (walk == Walk::Enter && dwarf_child(&entry, &next) == 0) {
      ++depth;
    } else if (const int status = dwarf_siblingof(&entry, &next); status != 0) {
      // After a last child, libdw points at the zero that ends the list. The parent's sibling follows.
      auto* position = static_cast<uint8_t*>(next.addr);
      if (status < 0 || !position) return;
      for (; position < end && *position == 0; ++position)
        if (depth-- == 0) return;
      if (position >= end) return;
      next = Dwarf_Die{.addr = position, .cu = root.cu};
    }
    if (next.addr <= entry.addr) return;
    entry = next;
  }
}

}  // namespace perfsift::dwarf
