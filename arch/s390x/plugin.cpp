// IBM Z, which is big-endian, with its 64-bit ELF ABI.
//
// Instructions take 2, 4 or 6 bytes, and their first two bits tell which. Those that reach code or data
// relative to themselves count in halfwords, up to 4 GiB either way, so one is enough for an address. Calls
// to other binaries go through stubs in .plt, which use r1.
//
// r15 is the stack pointer, and a call leaves its return address in r14. Every caller provides 160 bytes at
// the bottom of its frame, where the callee saves registers. The first word there points at the caller's
// frame only in code built with -mbackchain. A leaf may keep registers in floating-point ones instead.
// Arguments go in r2 to r6, and a program's thread-local variables end at the thread pointer, which is in two
// access registers.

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
