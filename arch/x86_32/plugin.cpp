// 32-bit x86, as a machine of its own or as the processes that an x86-64 kernel runs beside its own.
//
// There are eight registers, and arguments go on the stack, the first at the lowest address. Compilers pass
// them in registers only to functions that no other file can call. A result comes back in %eax, except that a
// struct is written to an address that the caller pushes last, and that the callee pops. %ebp may link the
// frames, and %gs points at the thread's variables.
//
// No operand can be relative to the instruction, so position-independent code finds its own address with a
// call, and adds the distance to the GOT:
//
//   call __x86.get_pc_thunk.bx     mov (%esp),%ebx; ret. clang calls the next instruction, which is a pop
//   add  $0x2e4b,%ebx
//   mov  0x30(%ebx),%eax           a variable of its own, or the GOT slot of another's
//
// Any register may hold that address, and it is spilled like any other value. But the PLT stubs of such code
// expect it in %ebx. Relocations keep their addends in the bytes that they patch.
//
// System calls go through __kernel_vsyscall in the vDSO, by `call *%gs:0x10`.

#include "arch/x86_32/plugin.h"

#include <elf.h>

namespace perfsift::arch::x86_32 {

const isa::Arch& plugin() {
  static constexpr std::string_view names[] = {"i686", "i586", "i486", "i386", "x86"};
  static constexpr std::string_view registers[] = {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"};
  static constexpr isa::CallingConvention convention{.register_count = numbers.count(),
                                                     .result = numbers.ax(),
                                                     .cfa_at_entry = 4,
                                                     .thunk_prefix = "__x86_indirect_thunk_",
                                                     .thunk_suffixes = registers};
  static const Linkage linkage;
  static const Disassembler disassembler;
  static const x86::Semantics semantics(x86::Mode::Bits32, convention);
  static const isa::Arch arch{.names = names,
                              .elf_machine = EM_386,
                              .address_size = 4,
                              .honours_precise_ip = true,
                              .linkage = &linkage,
                              .unwinding = &stack_convention(),
                              .disassembly = &disassembler,
                              .effects = &semantics};
  return arch;
}

}  // namespace perfsift::arch::x86_32
