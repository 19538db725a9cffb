#include "dwarf/missing_split.h"

#include "dwarf/entries.h"

namespace perfsift::dwarf {

std::string_view missing_split_file(Reader& reader, ElfAddress address) {
  const auto root = reader.unit_at(address);
  if (!root || dwarf_cu_getdwarf(root->cu) != reader.dwarf()) return {};
  return split_file_name(*root);
}

}  // namespace perfsift::dwarf
