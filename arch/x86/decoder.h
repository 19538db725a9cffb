#pragma once

#include <Zydis/Zydis.h>

#include <array>

#include "arch/x86/code.h"
#include "base/bytes.h"

namespace perfsift::arch::x86 {

constexpr uint8_t fwait_opcode = 0x9b;

inline bool is_memory(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_MEMORY;
}

inline bool is_32_bit(const ZydisDecodedInstruction& instruction) { return instruction.stack_width == 32; }

// The size of the ModRM byte that `code` starts with, and of the SIB byte and displacement that it implies.
size_t modrm_size(Bytes code);

// Zydis, one instruction at a time. Operands cost as much again, so they are decoded on request.
class Decoder {
 public:
  explicit Decoder(Mode mode);

  // False if `code` does not start with an instruction.
  bool decode(Bytes code);
  const ZydisDecodedInstruction& instruction() const { return instruction_; }
  // Whether an fwait came first: like objdump, we count it as a part of the x87 instruction after it.
  bool waits() const { return waits_; }
  uint8_t size() const { return static_cast<uint8_t>(instruction_.length + (waits_ ? 1 : 0)); }
  // In Intel's order. The visible ones come first.
  std::span<const ZydisDecodedOperand> all_operands() { return operands(instruction_.operand_count); }
  std::span<const ZydisDecodedOperand> visible_operands() {
    return operands(instruction_.operand_count_visible);
  }

 private:
  bool decode_one(Bytes code);
  std::span<const ZydisDecodedOperand> operands(uint8_t count);

  ZydisDecoder zydis_{};
  ZydisDecoderContext context_{};
  ZydisDecodedInstruction instruction_{};
  // Not cleared, so that a decoder is cheap to make.
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands_;
  bool waits_ = false;
};

}  // namespace perfsift::arch::x86
