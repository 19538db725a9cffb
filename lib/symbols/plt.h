#pragma once

#include "base/function_ref.h"
#include "elf/file.h"
#include "isa/arch.h"

namespace perfsift::symbols {

struct NamedStub {
  ElfAddress start;
  uint64_t size = 0;
  std::string name;  // "pow@plt", or the section's name for its header
};

bool is_plt(const elf::Section& section);

// The stubs of all PLT sections whose target is known, in address order. `name_of` names an ifunc by the
// address of its resolver, which is all that its relocation gives.
std::vector<NamedStub> name_plt_stubs(const elf::File& file, const isa::Linkage& linkage,
                                      FunctionRef<std::string(ElfAddress stub, ElfAddress resolver)> name_of);

}  // namespace perfsift::symbols
