#include "arch/aarch64/plugin.h"

#include <elf.h>

namespace perfsift::arch::aarch64 {

const isa::Arch& plugin() {
  static constexpr std::string_view names[] = {"aarch64", "arm64"};
  static constexpr std::string_view precise_pmus[] = {"arm_spe"};
  static const Linkage linkage;
  static const Disassembler disassembler;
  static const Semantics semantics;
  static const BootFormat boot;
  static const isa::Arch arch{.names = names,
                              .elf_machine = EM_AARCH64,
                              .precise_pmus = precise_pmus,
                              .linkage = &linkage,
                              .unwinding = &stack_convention(),
                              .disassembly = &disassembler,
                              .effects = &semantics,
                              .boot = &boot};
  return arch;
}

}  // namespace perfsift::arch::aarch64
