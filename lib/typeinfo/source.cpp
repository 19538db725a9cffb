#include "typeinfo/source.h"

#include "typeinfo/dwarf_source.h"

namespace perfsift::typeinfo {

SourceFactory find_source(const symbols::Binary& binary) {
  if (const dwarf::DebugInfo* info = binary.debug_info()) return dwarf_source(*info);
  return {};
}

}  // namespace perfsift::typeinfo
