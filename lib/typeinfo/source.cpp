#include "typeinfo/source.h"

#include "elf/file.h"
#include "typeinfo/btf_source.h"
#include "typeinfo/dwarf_source.h"

namespace perfsift::typeinfo {

SourceFactory find_source(const symbols::Binary& binary) {
  SourceFactory make;
  if (const dwarf::DebugInfo* info = binary.debug_info())
    make = dwarf_source(*info);
  else if (binary.btf() != nullptr && binary.image() != nullptr)
    make = btf_source(binary);
  if (!make) return {};
  const elf::File* file = binary.image() != nullptr ? binary.image() : binary.debug_file();
  return [make = std::move(make), pointer_size = file->address_size()] {
    std::unique_ptr<Source> source = make();
    source->types().set_pointer_size(pointer_size);
    return source;
  };
}

}  // namespace perfsift::typeinfo
