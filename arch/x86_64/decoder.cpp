#include "arch/x86_64/decoder.h"

#include <algorithm>

#include "arch/x86_64/plugin.h"

namespace perfsift::arch::x86_64 {
namespace {

// VEX and EVEX instructions newer than Zydis still have a regular length: prefix, opcode, ModRM with what
// it implies, and an immediate byte in opcode map 3. Anything else counts as one byte.
uint8_t length_of_unknown(Bytes code) {
  const size_t prefix = code[0] == 0x62 ? 4 : code[0] == 0xc4 ? 3 : code[0] == 0xc5 ? 2 : 0;
  if (prefix == 0 || code.size() < prefix + 2) return 1;
  size_t length = prefix + 1 + modrm_size(code.subspan(prefix + 1));
  if (prefix > 2 && (code[1] & 7) == 3) length += 1;
  return static_cast<uint8_t>(std::min(length, code.size()));
}

void set_flow(const ZydisDecodedInstruction& decoded, isa::Instruction& instruction) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP: instruction.padding = true; return;
    case ZYDIS_MNEMONIC_INT3: instruction.padding = true; [[fallthrough]];
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2: instruction.flow = isa::Flow::Trap; return;
    case ZYDIS_MNEMONIC_XABORT:
    case ZYDIS_MNEMONIC_XEND: return;
    default: break;
  }
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_COND_BR: instruction.conditional = true; [[fallthrough]];
    case ZYDIS_CATEGORY_UNCOND_BR: instruction.flow = isa::Flow::Jump; return;
    case ZYDIS_CATEGORY_CALL: instruction.flow = isa::Flow::Call; return;
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_SYSRET: instruction.flow = isa::Flow::Return; return;
    default: return;
  }
}

uint8_t memory_operand_size(Decoder& decoder) {
  for (const ZydisDecodedOperand& operand : decoder.visible_operands())
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.size <= 512)
      return static_cast<uint8_t>(operand.size / 8);
  return 0;
}

bool may_hold_address(ZydisMnemonic mnemonic) {
  return mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_PUSH ||
         mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB;
}

void set_target(Decoder& decoder, isa::Instruction& instruction) {
  using enum isa::TargetKind;
  const ZydisDecodedInstruction& decoded = decoder.instruction();
  const auto& raw = decoded.raw;
  const auto set = [&](isa::TargetKind kind, ElfAddress target) {
    instruction.target_kind = kind;
    instruction.target = target;
    if (kind == Memory) instruction.access_size = memory_operand_size(decoder);
  };
  const ElfAddress displacement(raw.disp.value);
  const bool has_displacement =
      raw.disp.size >= 32 && (decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) == 0;
  // The kernel links its per-CPU variables at 0, and reaches them through %gs.
  const bool per_cpu = has_displacement && (decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) != 0 &&
                       instruction.address.value >> 63 != 0 && raw.modrm.mod == 0 && raw.sib.index == 4;
  if (raw.imm[0].is_relative)
    set(Code, instruction.end() + raw.imm[0].value.u);
  else if ((decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0)
    set(decoded.mnemonic == ZYDIS_MNEMONIC_LEA ? Address : Memory, instruction.end() + displacement.value);
  else if (per_cpu)
    set(Memory, displacement);
  else if (raw.imm[0].size >= 32 && may_hold_address(decoded.mnemonic) &&
           (!has_displacement || raw.imm[0].value.u > 0xffff))
    set(Immediate, ElfAddress(raw.imm[0].value.u));
  else if (has_displacement && !instruction.padding)
    set(Displacement, displacement);
}

}  // namespace

size_t modrm_size(Bytes code) {
  const unsigned mode = code[0] >> 6;
  if (mode == 3) return 1;
  const bool has_sib = (code[0] & 7) == 4;
  const bool has_no_base = mode == 0 && (code[has_sib && code.size() > 1 ? 1 : 0] & 7) == 5;
  return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

Decoder::Decoder() { ZydisDecoderInit(&zydis_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64); }

bool Decoder::decode(Bytes code) {
  waits_ = code.size() > 2 && code[0] == 0x9b && (code[1] & 0xf8) == 0xd8 && decode_one(code.subspan(1));
  return waits_ || decode_one(code);
}

bool Decoder::decode_one(Bytes code) {
  return ZYAN_SUCCESS(
             ZydisDecoderDecodeInstruction(&zydis_, &context_, code.data(), code.size(), &instruction_)) &&
         instruction_.encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX;
}

std::span<const ZydisDecodedOperand> Decoder::operands(uint8_t count) {
  if (count == 0 ||
      !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&zydis_, &context_, &instruction_, operands_.data(), count)))
    return {};
  return std::span(operands_).first(count);
}

std::vector<isa::Instruction> Plugin::decode(Bytes code, ElfAddress address) const {
  std::vector<isa::Instruction> instructions;
  instructions.reserve(code.size() / 3);
  Decoder decoder;
  for (size_t offset = 0; offset < code.size();) {
    isa::Instruction& instruction = instructions.emplace_back(isa::Instruction{.address = address + offset});
    if (decoder.decode(code.subspan(offset))) {
      instruction.size = decoder.size();
      set_flow(decoder.instruction(), instruction);
      set_target(decoder, instruction);
    } else {
      instruction.size = length_of_unknown(code.subspan(offset));
    }
    offset += instruction.size;
  }
  return instructions;
}

}  // namespace perfsift::arch::x86_64
