#include "arch/ppc64le/encoding.h"
#include "arch/ppc64le/plugin.h"
#include "isa/stack_convention.h"

namespace perfsift::arch::ppc64le {
namespace {

// DWARF has no number for the instruction's address. The rules of a signal frame use this one.
constexpr uint32_t next_instruction = 67;
constexpr uint32_t link_register = 65;

constexpr isa::SampledRegister sampled_registers[] = {{"r0", 0},
                                                      {"r1", 1},
                                                      {"r2", 2},
                                                      {"r3", 3},
                                                      {"r4", 4},
                                                      {"r5", 5},
                                                      {"r6", 6},
                                                      {"r7", 7},
                                                      {"r8", 8},
                                                      {"r9", 9},
                                                      {"r10", 10},
                                                      {"r11", 11},
                                                      {"r12", 12},
                                                      {"r13", 13},
                                                      {"r14", 14},
                                                      {"r15", 15},
                                                      {"r16", 16},
                                                      {"r17", 17},
                                                      {"r18", 18},
                                                      {"r19", 19},
                                                      {"r20", 20},
                                                      {"r21", 21},
                                                      {"r22", 22},
                                                      {"r23", 23},
                                                      {"r24", 24},
                                                      {"r25", 25},
                                                      {"r26", 26},
                                                      {"r27", 27},
                                                      {"r28", 28},
                                                      {"r29", 29},
                                                      {"r30", 30},
                                                      {"r31", 31},
                                                      {"nip", next_instruction},
                                                      {"msr"},
                                                      {"orig_r3"},
                                                      {"ctr", 66},
                                                      {"link", link_register},
                                                      {"xer"},
                                                      {"ccr"},
                                                      {"softe"},
                                                      {"trap"},
                                                      {"dar"},
                                                      {"dsisr"},
                                                      {"sier"},
                                                      {"mmcra"},
                                                      {"mmcr0"},
                                                      {"mmcr1"},
                                                      {"mmcr2"},
                                                      {"mmcr3"},
                                                      {"sier2"},
                                                      {"sier3"},
                                                      {"pmc1"},
                                                      {"pmc2"},
                                                      {"pmc3"},
                                                      {"pmc4"},
                                                      {"pmc5"},
                                                      {"pmc6"},
                                                      {"sdar"},
                                                      {"siar"}};

bool ends_in_call(Bytes code) {
  const uint32_t word = code.size() >= 4 ? word_at(code.last(4).data()) : 0;
  return is_branch(word) && (word & 1) != 0;
}

}  // namespace

// The vDSO has unwind rules for the return from a signal.
const isa::StackConvention& stack_convention() {
  static constexpr isa::StackConvention convention{
      .registers = sampled_registers,
      .program_counter = next_instruction,
      .stack_pointer = 1,
      .frame_pointer = 31,
      .link_register = link_register,
      .chain = isa::FrameChain::BackChain,
      .chain_return_address_at = 16,
      .chain_option = "",
      .recorded_chain = isa::RecordedChain::LinkThenFrames,
      .ends_in_call = ends_in_call,
      .system_call_argument = 34,
  };
  return convention;
}

}  // namespace perfsift::arch::ppc64le
