#include "arch/s390x/plugin.h"

#include <elf.h>

namespace perfsift::arch::s390x {

const isa::Arch& plugin() {
  static constexpr std::string_view names[] = {"s390x", "s390"};
  static const Linkage linkage;
  static const Disassembler disassembler;
  static const Semantics semantics;
  static const BootFormat boot;
  static const isa::Arch arch{.names = names,
                              .elf_machine = EM_S390,
                              .cache_line_size = 256,
                              .linkage = &linkage,
                              .unwinding = &stack_convention(),
                              .disassembly = &disassembler,
                              .effects = &semantics,
                              .boot = &boot};
  return arch;
}

}  // namespace perfsift::arch::s390x
