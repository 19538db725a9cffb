#include "dwarf/missing_split.h"

#include <dwarf.h>

#include "dwarf/entries.h"

namespace perfsift::dwarf {

std::string_view missing_split_file(Reader& reader, ElfAddress address) {
  const auto root = reader.unit_at(address);
  if (!root || dwarf_cu_getdwarf(root->cu) != reader.dwarf()) return {};
  const std::string_view name = text_of(*root, DW_AT_dwo_name);
  return name.empty() ? text_of(*root, DW_AT_GNU_dwo_name) : name;
}

}  // namespace perfsift::dwarf
