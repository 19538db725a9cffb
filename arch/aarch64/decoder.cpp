#include <array>

#include "arch/aarch64/encoding.h"
#include "arch/aarch64/plugin.h"
#include "arch/address_pairs.h"

namespace perfsift::arch::aarch64 {
namespace {

void describe(isa::Instruction& instruction, uint32_t word) {
  const auto set_target = [&](isa::TargetKind kind, int64_t distance) {
    instruction.target_kind = kind;
    instruction.target = instruction.address + distance;
  };
  const auto set_conditional_jump = [&](unsigned width) {
    set_target(isa::TargetKind::Code, 4 * signed_field(word, 5, width));
    instruction.flow = isa::Flow::Jump;
    instruction.conditional = true;
  };
  if ((word & 0x7c000000) == 0x14000000) {  // b, bl
    set_target(isa::TargetKind::Code, 4 * signed_field(word, 0, 26));
    instruction.flow = word >> 31 != 0 ? isa::Flow::Call : isa::Flow::Jump;
  } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {  // b.cond, cbz, cbnz
    set_conditional_jump(19);
  } else if ((word & 0x7e000000) == 0x36000000) {  // tbz, tbnz
    set_conditional_jump(14);
  } else if ((word & 0xfe1f0000) == 0xd61f0000) {  // br, blr, ret, eret, with or without authentication
    const uint32_t operation = field(word, 21, 3);
    instruction.flow = operation == 0   ? isa::Flow::Jump
                       : operation == 1 ? isa::Flow::Call
                                        : isa::Flow::Return;
  } else if ((word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0) {  // brk, udf
    instruction.flow = isa::Flow::Trap;
  } else if (is_adrp(word)) {
    instruction.target = adrp_page(word, instruction.address);
    instruction.page_only = true;
  } else if ((word & 0x9f000000) == 0x10000000) {  // adr
    set_target(isa::TargetKind::Address, adr_distance(word));
  } else if ((word & 0x3b000000) == 0x18000000) {  // a load from a literal pool
    constexpr std::array<uint8_t, 8> sizes = {4, 8, 4, 0, 4, 8, 16, 0};
    set_target(isa::TargetKind::Memory, 4 * signed_field(word, 5, 19));
    instruction.access_size = sizes[field(word, 26, 1) * 4 + field(word, 30, 2)];
  }
  instruction.padding = word == 0xd503201f;
}

std::optional<LowHalf> low_half(Bytes instruction) {
  const uint32_t word = word_at(instruction.data());
  const auto base = static_cast<isa::Register>(field(word, 5, 5));
  const int64_t immediate = field(word, 10, 12);
  if (adds_low_bits(word)) return LowHalf{base, immediate};
  if (!accesses_at_low_bits(word)) return std::nullopt;
  const unsigned scale = (word & 0x04800000) == 0x04800000 ? 4 : field(word, 30, 2);
  return LowHalf{base, immediate << scale, isa::TargetKind::Memory, static_cast<uint8_t>(1 << scale)};
}

}  // namespace

std::vector<isa::Instruction> Disassembler::decode(Bytes code, ElfAddress address,
                                                   const isa::Context&) const {
  std::vector<isa::Instruction> instructions(code.size() / 4);
  for (size_t index = 0; index < instructions.size(); ++index) {
    instructions[index] = {.address = address + 4 * index, .size = 4};
    describe(instructions[index], word_at(&code[4 * index]));
  }
  constexpr uint32_t caller_saved = 0x4007ffff;  // x0 to x18, and x30
  pair_addresses({Semantics(), caller_saved, low_half}, code, instructions);
  if (const auto rest = static_cast<uint8_t>(code.size() % 4))
    instructions.push_back({.address = address + code.size() - rest, .size = rest});
  return instructions;
}

}  // namespace perfsift::arch::aarch64
