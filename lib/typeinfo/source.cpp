#include "typeinfo/source.h"

#include "typeinfo/btf_source.h"
#include "typeinfo/dwarf_source.h"

namespace perfsift::typeinfo {

SourceFactory find_source(const symbols::Binary& binary) {
  if (const dwarf::DebugInfo* info = binary.debug_info()) return dwarf_source(*info);
  if (binary.btf() != nullptr && binary.image() != nullptr) return btf_source(binary);
  return {};
}

}  // namespace perfsift::typeinfo
