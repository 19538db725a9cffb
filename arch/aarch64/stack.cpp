#include "arch/aarch64/encoding.h"
#include "arch/aarch64/plugin.h"
#include "isa/stack_convention.h"

namespace perfsift::arch::aarch64 {
namespace {

constexpr isa::SampledRegister sampled_registers[] = {
    {"x0", 0},   {"x1", 1},   {"x2", 2},   {"x3", 3},   {"x4", 4},   {"x5", 5},   {"x6", 6},   {"x7", 7},
    {"x8", 8},   {"x9", 9},   {"x10", 10}, {"x11", 11}, {"x12", 12}, {"x13", 13}, {"x14", 14}, {"x15", 15},
    {"x16", 16}, {"x17", 17}, {"x18", 18}, {"x19", 19}, {"x20", 20}, {"x21", 21}, {"x22", 22}, {"x23", 23},
    {"x24", 24}, {"x25", 25}, {"x26", 26}, {"x27", 27}, {"x28", 28}, {"x29", 29}, {"lr", 30},  {"sp", 31},
    {"pc", 32},  {},          {},          {},          {},          {},          {},          {},
    {},          {},          {},          {},          {},          {},          {"vg", 46}};

// mov x8, #139; svc #0. The stack holds a siginfo_t and a ucontext_t, with x0 at 312.
constexpr isa::SignalReturn signal_returns[] = {{.code = {"\x68\x11\x80\xd2\x01\x00\x00\xd4", 8},
                                                 .program_counter_at = 568,
                                                 .stack_pointer_at = 560,
                                                 .frame_pointer_at = 544,
                                                 .link_register_at = 552}};

constexpr unsigned user_address_widths[] = {48, 47, 42, 39};

// mov x29, #0 and mov x29, xzr.
constexpr std::string_view frame_pointer_resets[] = {{"\x1d\x00\x80\xd2", 4}, "\xfd\x03\x1f\xaa"};

bool ends_in_call(Bytes code) {
  if (code.size() < 4) return false;
  const uint32_t word = word_at(code.last(4).data());
  const bool is_bl = word >> 26 == 0x25;
  const bool is_blr = (word & 0xfefff000) == 0xd63f0000;  // with or without authentication
  return is_bl || is_blr;
}

}  // namespace

const isa::StackConvention& stack_convention() {
  static constexpr isa::StackConvention convention{
      .registers = sampled_registers,
      .program_counter = 32,
      .stack_pointer = 31,
      .frame_pointer = 29,
      .link_register = 30,
      .chain = isa::FrameChain::RecordAnywhere,
      .signal_returns = signal_returns,
      .ends_in_call = ends_in_call,
      .frame_pointer_resets = frame_pointer_resets,
      .address_widths = user_address_widths,
      .system_call_argument = 0,
  };
  return convention;
}

}  // namespace perfsift::arch::aarch64
