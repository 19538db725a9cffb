#include <elf.h>

#include "arch/address_pairs.h"
#include "arch/riscv64/encoding.h"
#include "arch/riscv64/plugin.h"
#include "elf/file.h"

namespace perfsift::arch::riscv64 {
namespace {

constexpr isa::Register alternate_link_register = 5;  // t0, for helpers that save registers

size_t size_from_first_byte(uint8_t first) {
  if ((first & 0x03) != 0x03) return 2;
  if ((first & 0x3f) == 0x1f) return 6;
  return (first & 0x7f) == 0x3f ? 8 : (first & 0x7f) == 0x7f ? 2 : 4;
}

std::optional<LowHalf> low_half(Bytes instruction) {
  const uint32_t word = full_form(instruction);
  const Major major = major_of(word);
  // An addition of 32 bits completes a constant, and never an address.
  if (major == OpImmediate && funct3(word) == 0) return LowHalf{rs1(word), low_immediate.read(word)};
  const bool is_store = major == Store || major == StoreFloat;
  if ((!is_store && major != Load && major != LoadFloat) || is_vector_transfer(word)) return std::nullopt;
  return LowHalf{rs1(word), (is_store ? store_offset : low_immediate).read(word), isa::TargetKind::Memory,
                 static_cast<uint8_t>(1 << (major == Load ? funct3(word) % 4 : funct3(word)))};
}

bool is_link(isa::Register number) { return number == link_register || number == alternate_link_register; }

void set_code_target(isa::Instruction& instruction, ElfAddress target) {
  instruction.target = target;
  instruction.target_kind = isa::TargetKind::Code;
}

// `high` is the auipc just before it that writes its base, if there is one. A far call is such a pair.
void describe_jalr(isa::Instruction& instruction, uint32_t word, isa::Instruction* high) {
  instruction.flow = is_link(rd(word)) ? isa::Flow::Call : isa::Flow::Jump;
  if (high != nullptr) {
    set_code_target(instruction, high->target + low_immediate.read(word));
    high->page_only = false;
    high->target_kind = isa::TargetKind::Page;
  } else if (rd(word) == zero_register && is_link(rs1(word))) {
    instruction.flow = isa::Flow::Return;
  }
}

void describe(isa::Instruction& instruction, Bytes bytes, uint32_t word, const isa::Context& context) {
  constexpr uint32_t unimp = 0xc0001073;
  constexpr uint32_t sret = 0x10200073;
  const Major major = major_of(word);
  instruction.padding = word == OpImmediate || (word == 0 && bytes[0] == 0);
  if (major == Jal) {
    instruction.flow = is_link(rd(word)) ? isa::Flow::Call : isa::Flow::Jump;
    set_code_target(instruction, instruction.address + jump_distance.read(word));
  } else if (major == Branch) {
    instruction.flow = isa::Flow::Jump;
    instruction.conditional = true;
    set_code_target(instruction, instruction.address + branch_distance.read(word));
  } else if (major == Auipc && rd(word) != zero_register) {
    instruction.target = instruction.address + high_immediate.read(word);
    instruction.page_only = true;
  } else if (major == Lui && rd(word) != zero_register && context.image != nullptr &&
             context.image->type() != ET_DYN) {
    instruction.target = ElfAddress() + high_immediate.read(word);
    instruction.target_kind = isa::TargetKind::Immediate;
    instruction.page_only = true;
  } else if (word == ebreak || word == unimp || (word == 0 && instruction.padding)) {
    instruction.flow = isa::Flow::Trap;
  } else if (word == sret) {
    instruction.flow = isa::Flow::Return;
  } else if (rs1(word) == global_register && context.global_pointer) {
    const std::optional<LowHalf> low = low_half(bytes);
    if (!low || sets_global_pointer(word)) return;
    instruction.target = *context.global_pointer + low->offset;
    instruction.target_kind = low->kind;
    instruction.access_size = low->access_size;
  }
}

}  // namespace

std::vector<isa::Instruction> Disassembler::decode(Bytes code, ElfAddress address,
                                                   const isa::Context& context) const {
  std::vector<isa::Instruction> instructions;
  instructions.reserve(code.size() / 2 + 1);
  uint32_t previous = 0;
  for (size_t offset = 0; offset < code.size();) {
    const size_t size = size_from_first_byte(code[offset]);
    const Bytes bytes = code.subspan(offset, std::min(size, code.size() - offset));
    isa::Instruction instruction{.address = address + offset, .size = static_cast<uint8_t>(bytes.size())};
    const uint32_t word = bytes.size() == size ? full_form(bytes) : 0;
    const bool follows_high_half =
        major_of(previous) == Auipc && rd(previous) == rs1(word) && rs1(word) != zero_register;
    if (major_of(word) == Jalr)
      describe_jalr(instruction, word, follows_high_half ? &instructions.back() : nullptr);
    else
      describe(instruction, bytes, word, context);
    instructions.push_back(instruction);
    previous = word;
    offset += bytes.size();
  }
  constexpr uint32_t caller_saved = 0xf003fce2;  // ra, t0 to t6, and a0 to a7
  pair_addresses({Semantics(), caller_saved, low_half}, code, instructions);
  return instructions;
}

}  // namespace perfsift::arch::riscv64
