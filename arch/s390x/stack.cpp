#include "arch/s390x/plugin.h"
#include "isa/stack_convention.h"

namespace perfsift::arch::s390x {
namespace {

// Leaf functions keep registers in FP0 to FP15, but a sample has those as they were last saved, not as they
// are.
constexpr isa::SampledRegister sampled_registers[] = {
    {"R0", 0},   {"R1", 1},   {"R2", 2}, {"R3", 3},   {"R4", 4},   {"R5", 5},   {"R6", 6},
    {"R7", 7},   {"R8", 8},   {"R9", 9}, {"R10", 10}, {"R11", 11}, {"R12", 12}, {"R13", 13},
    {"R14", 14}, {"R15", 15}, {"FP0"},   {"FP1"},     {"FP2"},     {"FP3"},     {"FP4"},
    {"FP5"},     {"FP6"},     {"FP7"},   {"FP8"},     {"FP9"},     {"FP10"},    {"FP11"},
    {"FP12"},    {"FP13"},    {"FP14"},  {"FP15"},    {"MASK"},    {"PC", 65}};

// svc 173 (rt_sigreturn) has r0 at 352 in its signal frame, and svc 119 (sigreturn) at 192.
constexpr isa::SignalReturn signal_returns[] = {{.code = "\x0a\xad",
                                                 .program_counter_at = 344,
                                                 .stack_pointer_at = 472,
                                                 .frame_pointer_at = 440,
                                                 .link_register_at = 464},
                                                {.code = "\x0a\x77",
                                                 .program_counter_at = 184,
                                                 .stack_pointer_at = 312,
                                                 .frame_pointer_at = 280,
                                                 .link_register_at = 304}};

// brasl, bras or basr, linking in r14.
bool ends_in_call(Bytes code) {
  const auto halfword_before = [&](size_t size) -> unsigned {
    return code.size() < size ? 0 : load<uint16_t>(code.last(size).data(), std::endian::big);
  };
  return halfword_before(6) == 0xc0e5 || halfword_before(4) == 0xa7e5 || halfword_before(2) >> 4 == 0x0de;
}

}  // namespace

const isa::StackConvention& stack_convention() {
  static constexpr isa::StackConvention convention{
      .registers = sampled_registers,
      .program_counter = 65,
      .stack_pointer = 15,
      .frame_pointer = 11,
      .link_register = 14,
      .cfa_above_stack_pointer = 160,
      .chain = isa::FrameChain::BackChain,
      .chain_return_address_at = -48,
      .chain_option = "-mbackchain",
      .signal_returns = signal_returns,
      .ends_in_call = ends_in_call,
  };
  return convention;
}

}  // namespace perfsift::arch::s390x
