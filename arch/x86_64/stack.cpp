#include "arch/x86_64/plugin.h"
#include "isa/stack_convention.h"

namespace perfsift::arch::x86_64 {
namespace {

// A vector register takes two numbers.
constexpr isa::SampledRegister sampled_registers[] = {
    {"AX", 0},  {"BX", 3}, {"CX", 2},   {"DX", 1},   {"SI", 4},   {"DI", 5},   {"BP", 6},   {"SP", 7},
    {"IP", 16}, {"FLAGS"}, {"CS"},      {"SS"},      {"DS"},      {"ES"},      {"FS"},      {"GS"},
    {"R8", 8},  {"R9", 9}, {"R10", 10}, {"R11", 11}, {"R12", 12}, {"R13", 13}, {"R14", 14}, {"R15", 15},
    {},         {},        {},          {},          {},          {},          {},          {},
    {"XMM0"},   {"XMM0"},  {"XMM1"},    {"XMM1"},    {"XMM2"},    {"XMM2"},    {"XMM3"},    {"XMM3"},
    {"XMM4"},   {"XMM4"},  {"XMM5"},    {"XMM5"},    {"XMM6"},    {"XMM6"},    {"XMM7"},    {"XMM7"},
    {"XMM8"},   {"XMM8"},  {"XMM9"},    {"XMM9"},    {"XMM10"},   {"XMM10"},   {"XMM11"},   {"XMM11"},
    {"XMM12"},  {"XMM12"}, {"XMM13"},   {"XMM13"},   {"XMM14"},   {"XMM14"},   {"XMM15"},   {"XMM15"}};

// mov $15,%rax; syscall. The stack holds a ucontext_t.
constexpr isa::SignalReturn signal_returns[] = {{.code = {"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9},
                                                 .program_counter_at = 168,
                                                 .stack_pointer_at = 160,
                                                 .frame_pointer_at = 120}};

}  // namespace

const isa::StackConvention& stack_convention() {
  static constexpr isa::StackConvention convention{
      .registers = sampled_registers,
      .program_counter = 16,
      .stack_pointer = 7,
      .frame_pointer = 6,
      .chain = isa::FrameChain::RecordOnTop,
      .signal_returns = signal_returns,
      .ends_in_call = x86::ends_in_call,
      .direct_call_distance = x86::direct_call_distance,
      .frame_pointer_resets = x86::frame_pointer_resets,
      .system_call_argument = 5,
  };
  return convention;
}

}  // namespace perfsift::arch::x86_64
