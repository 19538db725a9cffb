#include <algorithm>

#include "arch/x86/code.h"
#include "arch/x86/decoder.h"
#include "arch/x86/forms.h"

namespace perfsift::arch::x86 {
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

void set_flow(const ZydisDecodedInstruction& decoded, Form& form) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP: form.padding = true; return;
    case ZYDIS_MNEMONIC_INT3: form.padding = true; [[fallthrough]];
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2: form.flow = isa::Flow::Trap; return;
    case ZYDIS_MNEMONIC_XABORT:
    case ZYDIS_MNEMONIC_XEND: return;
    default: break;
  }
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_COND_BR: form.conditional = true; [[fallthrough]];
    case ZYDIS_CATEGORY_UNCOND_BR: form.flow = isa::Flow::Jump; return;
    case ZYDIS_CATEGORY_CALL: form.flow = isa::Flow::Call; return;
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_SYSRET: form.flow = isa::Flow::Return; return;
    default: return;
  }
}

uint8_t memory_operand_size(Decoder& decoder) {
  for (const ZydisDecodedOperand& operand : decoder.visible_operands())
    if (is_memory(operand) && operand.size <= 512) return static_cast<uint8_t>(operand.size / 8);
  return 0;
}

bool may_hold_address(ZydisMnemonic mnemonic) {
  return mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_PUSH ||
         mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB;
}

void set_target(Decoder& decoder, ElfAddress address, Form& form) {
  using enum isa::TargetKind;
  const ZydisDecodedInstruction& decoded = decoder.instruction();
  const auto& raw = decoded.raw;
  const auto set = [&](isa::TargetKind kind, const auto& field, bool is_relative) {
    form.target_kind = kind;
    form.field_offset = static_cast<uint8_t>(field.offset + (decoder.waits() ? 1 : 0));
    form.field_size = field.size / 8;
    form.is_signed = kind != Immediate || raw.imm[0].is_signed;
    form.is_relative = is_relative;
    if (kind == Memory) form.access_size = memory_operand_size(decoder);
  };
  const auto thread_segment = is_32_bit(decoded) ? ZYDIS_ATTRIB_HAS_SEGMENT_GS : ZYDIS_ATTRIB_HAS_SEGMENT_FS;
  const bool has_displacement = raw.disp.size >= 32 && (decoded.attributes & thread_segment) == 0;
  // The kernel links its per-CPU variables at 0, and reaches them through %gs.
  const bool per_cpu = has_displacement && (decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) != 0 &&
                       address.value >> 63 != 0 && raw.modrm.mod == 0 && raw.sib.index == 4;
  if (raw.imm[0].is_relative)
    set(Code, raw.imm[0], true);
  else if ((decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0)
    set(decoded.mnemonic == ZYDIS_MNEMONIC_LEA ? Address : Memory, raw.disp, true);
  else if (per_cpu)
    set(Memory, raw.disp, false);
  else if (raw.imm[0].size >= 32 && may_hold_address(decoded.mnemonic) &&
           (!has_displacement || raw.imm[0].value.u > 0xffff))
    set(Immediate, raw.imm[0], false);
  else if (has_displacement && !form.padding)
    set(Displacement, raw.disp, false);
}

// Whether its form depends on more than its head: see set_target() and Decoder::waits().
bool looks_past_head(const ZydisDecodedInstruction& decoded, Bytes code) {
  const auto& raw = decoded.raw;
  return code[0] == fwait_opcode || decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
         decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW ||
         (decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) != 0 ||
         (raw.imm[0].size >= 32 && raw.disp.size >= 32);
}

Form learn_form(Bytes code, ElfAddress address, Mode mode, KnownForms& known) {
  Decoder decoder(mode);
  if (!decoder.decode(code)) return {.size = length_of_unknown(code)};
  const ZydisDecodedInstruction& decoded = decoder.instruction();
  Form form{.size = decoder.size()};
  set_flow(decoded, form);
  set_target(decoder, address, form);
  const auto& raw = decoded.raw;
  const size_t head = raw.disp.size != 0     ? raw.disp.offset
                      : raw.imm[0].size != 0 ? raw.imm[0].offset
                                             : form.size;
  if (!looks_past_head(decoded, code)) known.add(code.first(head), form);
  return form;
}

}  // namespace

std::vector<isa::Instruction> Disassembler::decode(Bytes code, ElfAddress address,
                                                   const isa::Context&) const {
  thread_local std::array<KnownForms, 2> known_by_mode;
  KnownForms& known = known_by_mode[static_cast<size_t>(mode_)];
  const uint64_t address_mask = mode_ == Mode::Bits32 ? UINT32_MAX : UINT64_MAX;
  std::vector<isa::Instruction> instructions;
  instructions.reserve(code.size() / 3);
  while (!code.empty()) {
    const Form* found = known.find(code);
    const Form form = found != nullptr ? *found : learn_form(code, address, mode_, known);
    instructions.emplace_back(form.at(address, code)).target.value &= address_mask;
    address = address + form.size;
    code = code.subspan(form.size);
  }
  return instructions;
}

}  // namespace perfsift::arch::x86
