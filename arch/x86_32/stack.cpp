#include "arch/x86_32/plugin.h"
#include "isa/stack_convention.h"

namespace perfsift::arch::x86_32 {
namespace {

constexpr isa::SampledRegister sampled_registers[] = {
    {"AX", 0}, {"BX", 3}, {"CX", 1}, {"DX", 2}, {"SI", 6}, {"DI", 7}, {"BP", 5}, {"SP", 4},
    {"IP", 8}, {"FLAGS"}, {"CS"},    {"SS"},    {"DS"},    {"ES"},    {"FS"},    {"GS"}};

constexpr isa::SignalReturn signal_returns[] = {
    // pop %eax; mov $119,%eax; int $0x80. The stack holds the signal's number and a sigcontext.
    {.code = {"\x58\xb8\x77\x00\x00\x00\xcd\x80", 8},
     .program_counter_at = 60,
     .stack_pointer_at = 32,
     .frame_pointer_at = 28},
    // mov $173,%eax; int $0x80. It holds the handler's three arguments, a siginfo_t and a ucontext_t.
    {.code = {"\xb8\xad\x00\x00\x00\xcd\x80", 7},
     .program_counter_at = 216,
     .stack_pointer_at = 188,
     .frame_pointer_at = 184}};

}  // namespace

const isa::StackConvention& stack_convention() {
  static constexpr isa::StackConvention convention{
      .registers = sampled_registers,
      .word_size = 4,
      .program_counter = 8,
      .stack_pointer = 4,
      .frame_pointer = 5,
      .chain = isa::FrameChain::RecordOnTop,
      .chain_return_address_at = -4,
      .frame_pointer_below_end = 8,
      .signal_returns = signal_returns,
      .ends_in_call = x86::ends_in_call,
      .direct_call_distance = x86::direct_call_distance,
      .frame_pointer_resets = x86::frame_pointer_resets,
      .system_call_argument = 1,
      // __kernel_vsyscall pushes %ecx, %edx and %ebp.
      .system_call_stub = {.call = {"\x65\xff\x15\x10\x00\x00\x00", 7}, .frame_size = 16},
  };
  return convention;
}

}  // namespace perfsift::arch::x86_32
