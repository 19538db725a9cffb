#include "arch/x86_64/plugin.h"

#include <elf.h>

#include "arch/x86_32/plugin.h"

namespace perfsift::arch::x86_64 {

const isa::Arch& plugin() {
  static constexpr std::string_view names[] = {"x86_64", "amd64"};
  static constexpr std::string_view precise_pmus[] = {"ibs_"};
  static const Linkage linkage;
  static const Disassembler disassembler;
  static const Semantics semantics;
  static const BootFormat boot;
  static const isa::Arch arch{.names = names,
                              .elf_machine = EM_X86_64,
                              .compat = &x86_32::plugin(),
                              .honours_precise_ip = true,
                              .precise_pmus = precise_pmus,
                              .linkage = &linkage,
                              .unwinding = &stack_convention(),
                              .disassembly = &disassembler,
                              .effects = &semantics,
                              .boot = &boot};
  return arch;
}

}  // namespace perfsift::arch::x86_64
