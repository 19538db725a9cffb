#include "arch/riscv64/encoding.h"
#include "arch/riscv64/plugin.h"
#include "isa/stack_convention.h"

namespace perfsift::arch::riscv64 {
namespace {

// DWARF has no number for the instruction's address. The rules of a signal frame use this one.
constexpr uint32_t program_counter = 64;

constexpr isa::SampledRegister sampled_registers[] = {{"pc", program_counter},
                                                      {"ra", 1},
                                                      {"sp", 2},
                                                      {"gp", 3},
                                                      {"tp", 4},
                                                      {"t0", 5},
                                                      {"t1", 6},
                                                      {"t2", 7},
                                                      {"s0", 8},
                                                      {"s1", 9},
                                                      {"a0", 10},
                                                      {"a1", 11},
                                                      {"a2", 12},
                                                      {"a3", 13},
                                                      {"a4", 14},
                                                      {"a5", 15},
                                                      {"a6", 16},
                                                      {"a7", 17},
                                                      {"s2", 18},
                                                      {"s3", 19},
                                                      {"s4", 20},
                                                      {"s5", 21},
                                                      {"s6", 22},
                                                      {"s7", 23},
                                                      {"s8", 24},
                                                      {"s9", 25},
                                                      {"s10", 26},
                                                      {"s11", 27},
                                                      {"t3", 28},
                                                      {"t4", 29},
                                                      {"t5", 30},
                                                      {"t6", 31}};

// li a7,139; ecall. The stack holds a siginfo_t and a ucontext_t, with the pc at 304 and then x1.
constexpr isa::SignalReturn signal_returns[] = {{.code = {"\x93\x08\xb0\x08\x73\x00\x00\x00", 8},
                                                 .program_counter_at = 304,
                                                 .stack_pointer_at = 320,
                                                 .frame_pointer_at = 368,
                                                 .link_register_at = 312}};

// Read backwards, the call may have either size.
bool ends_in_call(Bytes code) {
  const auto is_call = [&](size_t size) {
    const uint32_t word = code.size() >= size ? full_form(code.last(size)) : 0;
    return (major_of(word) == Jal || major_of(word) == Jalr) && rd(word) == link_register;
  };
  return is_call(2) || is_call(4);
}

}  // namespace

const isa::StackConvention& stack_convention() {
  static constexpr isa::StackConvention convention{
      .registers = sampled_registers,
      .program_counter = program_counter,
      .stack_pointer = stack_register,
      .frame_pointer = 8,
      .link_register = link_register,
      .frame_pointer_below_end = 0,
      .recorded_chain = isa::RecordedChain::LinkForFirstFrame,
      .signal_returns = signal_returns,
      .ends_in_call = ends_in_call,
  };
  return convention;
}

}  // namespace perfsift::arch::riscv64
