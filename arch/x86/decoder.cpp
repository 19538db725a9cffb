#include "arch/x86/decoder.h"

namespace perfsift::arch::x86 {

size_t modrm_size(Bytes code) {
  const unsigned mode = code[0] >> 6;
  if (mode == 3) return 1;
  const bool has_sib = (code[0] & 7) == 4;
  const bool has_no_base = mode == 0 && (code[has_sib && code.size() > 1 ? 1 : 0] & 7) == 5;
  return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

Decoder::Decoder(Mode mode) {
  if (mode == Mode::Bits64)
    ZydisDecoderInit(&zydis_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  else
    ZydisDecoderInit(&zydis_, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
}

bool Decoder::decode(Bytes code) {
  waits_ =
      code.size() > 2 && code[0] == fwait_opcode && (code[1] & 0xf8) == 0xd8 && decode_one(code.subspan(1));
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

}  // namespace perfsift::arch::x86
