#pragma once

#include <map>
#include <mutex>

#include "base/function_ref.h"
#include "base/lazy.h"
#include "elf/relocations.h"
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

// The stubs that some linkers put between the functions. Each is found when it is asked for, so that the code
// need not all be read. Safe to share between threads.
class ScatteredStubs {
 public:
  // `name_of` is as above.
  ScatteredStubs(const elf::File& file, const isa::Linkage& linkage,
                 std::function<std::string(ElfAddress stub, ElfAddress resolver)> name_of);

  // The one that holds `address`, which is in `section`, or null. The results live as long as this.
  const NamedStub* find(const elf::Section& section, ElfAddress address) const;
  std::vector<const NamedStub*> all() const;

 private:
  const NamedStub* name(const isa::PltStub& stub) const;

  const elf::File& file_;
  const isa::Linkage& linkage_;
  isa::Context context_;
  std::function<std::string(ElfAddress, ElfAddress)> name_of_;
  Lazy<std::vector<elf::Relocation>> slots_;
  mutable std::mutex mutex_;
  mutable std::map<ElfAddress, NamedStub> named_;
};

}  // namespace perfsift::symbols
