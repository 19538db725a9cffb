// 64-bit Arm, with the AAPCS64 ABI.
//
// Instructions take 4 bytes. `adrp` forms the 4 KiB page of an address from its own, and a later addition,
// load or store supplies the low 12 bits. Calls to other binaries go through stubs in .plt, which use x16 and
// x17.
//
// A call leaves its return address in x30. A function that makes calls saves that beside its caller's x29,
// anywhere in its frame, and points x29 at the pair. A leaf often does neither, so a recorded chain skips its
// caller unless x30 was sampled too. A saved return address may have a signature in its high bits. Arguments
// go in x0 to x7, and a program's thread-local variables start 16 bytes above the thread pointer, tpidr_el0.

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
