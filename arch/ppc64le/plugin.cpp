// 64-bit POWER, little-endian, with the ELFv2 ABI. Big-endian files have the same ELF machine and mostly the
// older ABI, and this plugin is not for them.
//
// Instructions take 4 bytes. Since POWER10 some have a prefix word, and can reach data relative to
// themselves. Other code reaches its data through r2, which points 0x8000 bytes into the binary's table of
// contents (TOC), another name for its GOT. `addis` adds the high half of a distance from r2, and a later
// instruction the low half. Where the high half is 0, the linker turns the `addis` into a `nop`.
//
// So a function has two entries. Callers from other binaries arrive at the global one with its address in
// r12, from which two instructions compute r2. Callers that share the TOC go to the local one, after those
// two. A function's symbol also covers the traceback table after its code, and the tables of its switches.
//
// .plt holds only addresses. The stubs that jump through them lie between the functions, since a call reaches
// no farther than 32 MiB.
//
// r1 is the stack pointer, and always points at the caller's, so all code has a chain of frames. A call
// leaves its return address in the link register. A function that makes calls saves that 16 bytes into its
// caller's frame, which may be before or long after it has made a frame of its own. The 288 bytes below r1
// are the function's too, and a sample's copy of the stack lacks them. Arguments go in r3 to r10, and r13
// points 0x7000 bytes into the program's thread-local variables.
//
// The kernel boots from its vmlinux, so there is no format of boot image.

#include "arch/ppc64le/plugin.h"

#include <elf.h>

#include "elf/file.h"

namespace perfsift::arch::ppc64le {

const isa::Arch& plugin() {
  static constexpr std::string_view names[] = {"ppc64le"};
  static const Linkage linkage;
  static const Disassembler disassembler;
  static const Semantics semantics;
  static const isa::Arch arch{
      .names = names,
      .elf_machine = EM_PPC64,
      .accepts = [](const elf::File& file) { return file.byte_order() == std::endian::little; },
      .cache_line_size = 128,
      .linkage = &linkage,
      .unwinding = &stack_convention(),
      .disassembly = &disassembler,
      .effects = &semantics};
  return arch;
}

}  // namespace perfsift::arch::ppc64le
