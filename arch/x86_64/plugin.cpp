// x86-64, with the System V ABI.
//
// A call pushes its return address, so the frame of a function that has just been entered is that one word.
// %rbp may link the frames, but most code leaves that out and has call-frame rules instead. Six integer
// arguments go in %rdi, %rsi, %rdx, %rcx, %r8 and %r9, and a result comes back in %rax.
//
// An operand can be relative to the end of its instruction, so each reference to a variable or a GOT slot can
// be read from that instruction alone. %fs points at a thread's variables, which lie below it, and in the
// kernel %gs points at those of the CPU.
//
// Instructions have from 1 to 15 bytes. arch/x86 decodes them, for this plugin and for the 32-bit one.

#include "arch/x86_64/plugin.h"

#include <elf.h>

#include "arch/x86_32/plugin.h"

namespace perfsift::arch::x86_64 {

const isa::Arch& plugin() {
  static constexpr std::string_view names[] = {"x86_64", "amd64"};
  static constexpr std::string_view precise_pmus[] = {"ibs_"};
  static constexpr isa::Register arguments[] = {5, 4, 1, 2, 8, 9};
  static constexpr std::string_view registers[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
                                                   "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
  constexpr x86::RegisterNumbers numbers = x86::numbers_in(x86::Mode::Bits64);
  static constexpr isa::CallingConvention convention{.register_count = numbers.count(),
                                                     .result = numbers.ax(),
                                                     .arguments = arguments,
                                                     .cfa_at_entry = 8,
                                                     .thunk_prefix = "__x86_indirect_thunk_",
                                                     .thunk_suffixes = registers};
  static const Linkage linkage;
  static const x86::Disassembler disassembler(x86::Mode::Bits64);
  static const x86::Semantics semantics(x86::Mode::Bits64, convention);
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
