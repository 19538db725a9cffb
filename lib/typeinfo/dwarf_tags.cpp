#include "typeinfo/dwarf_tags.h"

#include <dwarf.h>

namespace perfsift::typeinfo {

bool only_renames(int tag) {
  return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
         tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type || tag == DW_TAG_immutable_type;
}

std::string_view keyword_for(int tag) {
  switch (tag) {
    case DW_TAG_structure_type: return "struct";
    case DW_TAG_class_type: return "class";
    case DW_TAG_union_type: return "union";
    case DW_TAG_enumeration_type: return "enum";
    default: return "";
  }
}

std::optional<Dwarf_Die> unit_of(Dwarf_Die entry) {
  Dwarf_Die unit;
  if (entry.addr == nullptr || dwarf_diecu(&entry, &unit, nullptr, nullptr) == nullptr) return std::nullopt;
  return unit;
}

int language_of(Dwarf_Die entry) {
  std::optional<Dwarf_Die> unit = unit_of(entry);
  return unit ? dwarf_srclang(&*unit) : -1;
}

}  // namespace perfsift::typeinfo
