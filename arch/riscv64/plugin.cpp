// 64-bit RISC-V, with the LP64 ABIs.
//
// Instructions take 4 bytes, or 2 in their compressed forms, and the lowest two bits tell which. So code can
// be read only forwards. Each compressed instruction is short for a full one, and is handled as that.
//
// `auipc` adds 20 high bits to its own address, and a later addition, load, store or jump supplies 12 signed
// low ones. Code for a fixed place has `lui` for the first. The linker shortens a near call to one `jal`, and
// in a program it may reach data within 2 KiB of the register gp with one instruction. The symbol table has
// mapping symbols, such as $xrv64i2p1, which give the extensions in use and name nothing.
//
// A call leaves its return address in ra. With frame pointers, s0 points at the end of the frame, and the
// return address and the caller's s0 lie just below it. gcc 12's leaf functions save only s0, in the place of
// the return address, which derails the kernel's walk, and it puts the unwind rules of C in .debug_frame.
// Arguments go in a0 to a7, and tp points at the program's thread-local variables.

#include "arch/riscv64/plugin.h"

#include <elf.h>

#include "elf/file.h"

namespace perfsift::arch::riscv64 {

const isa::Arch& plugin() {
  static constexpr std::string_view names[] = {"riscv64"};
  static const Linkage linkage;
  static const Disassembler disassembler;
  static const Semantics semantics;
  static const BootFormat boot;
  static const isa::Arch arch{.names = names,
                              .elf_machine = EM_RISCV,
                              .accepts = [](const elf::File& file) { return file.address_size() == 8; },
                              .linkage = &linkage,
                              .unwinding = &stack_convention(),
                              .disassembly = &disassembler,
                              .effects = &semantics,
                              .boot = &boot};
  return arch;
}

}  // namespace perfsift::arch::riscv64
