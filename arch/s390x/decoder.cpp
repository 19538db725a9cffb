// The opcode is the first byte and, in some formats, the low half of the second byte or all of the sixth.
// Relative operands count halfwords, and start at the third byte.

#include <algorithm>
#include <array>

#include "arch/s390x/encoding.h"
#include "arch/s390x/plugin.h"

namespace perfsift::arch::s390x {
namespace {

constexpr unsigned always = 15;
constexpr unsigned link_register = 14;

void set_relative(isa::Instruction& instruction, isa::TargetKind kind, int64_t halfwords) {
  instruction.target_kind = kind;
  instruction.target = instruction.address + 2 * halfwords;
}

// A mask has one bit for each condition code that takes the branch.
void set_branch(isa::Instruction& instruction, unsigned mask, isa::Flow flow = isa::Flow::Jump) {
  instruction.flow = mask == 0 ? isa::Flow::Next : flow;
  instruction.conditional = mask != 0 && mask != always;
  instruction.padding = mask == 0;
}

void set_loop(isa::Instruction& instruction) { set_branch(instruction, 1); }

// Formats RI and RIL share these numbers, though 6 is a count only in RI.
void set_relative_branch(isa::Instruction& instruction, unsigned opcode, unsigned mask, int64_t halfwords) {
  if (opcode < 4 || opcode > 7) return;
  set_relative(instruction, isa::TargetKind::Code, halfwords);
  if (opcode == 4) set_branch(instruction, mask);
  if (opcode == 5) instruction.flow = isa::Flow::Call;
  if (opcode >= 6) set_loop(instruction);
}

void describe_format_ec(isa::Instruction& instruction, Bytes code) {
  constexpr auto relative =
      std::to_array<uint8_t>({0x44, 0x45, 0x64, 0x65, 0x76, 0x77, 0x7c, 0x7d, 0x7e, 0x7f});
  constexpr auto indirect = std::to_array<uint8_t>({0xe4, 0xe5, 0xf6, 0xf7, 0xfc, 0xfd, 0xfe, 0xff});
  const bool is_relative = std::ranges::binary_search(relative, code[5]);
  if (is_relative)
    set_relative(instruction, isa::TargetKind::Code, load<int16_t>(&code[2], std::endian::big));
  if (is_relative || std::ranges::binary_search(indirect, code[5])) set_loop(instruction);
}

void describe(isa::Instruction& instruction, Bytes code) {
  // Bytes accessed by C4x (loads and stores) and C6x (comparisons), by the low half of the opcode.
  constexpr std::array<uint8_t, 16> access_sizes = {0, 0, 2, 0, 2, 2, 2, 2, 8, 0, 8, 8, 4, 4, 4, 4};
  const unsigned high = code[1] >> 4;
  const unsigned low = code[1] & 15;
  const auto short_distance = [&] { return load<int16_t>(&code[2], std::endian::big); };
  const auto long_distance = [&] { return load<int32_t>(&code[2], std::endian::big); };
  switch (code[0]) {
    case 0x00: instruction.flow = isa::Flow::Trap; break;
    case 0x05:  // balr
    case 0x0d:  // basr
      if (low != 0) instruction.flow = isa::Flow::Call;
      break;
    case 0x07:  // bcr; without a register it only serializes
      if (low != 0 || high == 0)
        set_branch(instruction, high, low == link_register ? isa::Flow::Return : isa::Flow::Jump);
      break;
    case 0x45:                                                                      // bal
    case 0x4d: instruction.flow = isa::Flow::Call; break;                           // bas
    case 0x47: set_branch(instruction, high); break;                                // bc
    case 0x84:                                                                      // brxh
    case 0x85: set_relative_branch(instruction, 6, high, short_distance()); break;  // brxle
    case 0xa7: set_relative_branch(instruction, low, high, short_distance()); break;
    case 0xc0:
      if (low == 0) set_relative(instruction, isa::TargetKind::Address, long_distance());  // larl
      if (low == 4 || low == 5) set_relative_branch(instruction, low, high, long_distance());
      break;
    case 0xc4:
    case 0xc6:
      set_relative(instruction, isa::TargetKind::Memory, long_distance());
      instruction.access_size = code[0] == 0xc6 && low == 2 ? 0 : access_sizes[low];  // pfdrl only prefetches
      break;
    case 0xcc:
      if (low == 6) set_relative_branch(instruction, low, high, long_distance());  // brcth
      break;
    case 0xe3:
      if (code[5] == 0x47) set_branch(instruction, high);  // bic
      break;
    case 0xec: describe_format_ec(instruction, code); break;
    default: break;
  }
}

}  // namespace

std::vector<isa::Instruction> Disassembler::decode(Bytes code, ElfAddress address,
                                                   const isa::Context&) const {
  std::vector<isa::Instruction> instructions;
  instructions.reserve(code.size() / 4);
  for (size_t offset = 0; offset < code.size();) {
    const size_t length = length_of(code[offset]);
    isa::Instruction instruction{.address = address + offset,
                                 .size = static_cast<uint8_t>(std::min(length, code.size() - offset))};
    if (instruction.size == length) describe(instruction, code.subspan(offset, length));
    instructions.push_back(instruction);
    offset += instruction.size;
  }
  return instructions;
}

}  // namespace perfsift::arch::s390x
