// Text is made from Zydis's operands. capstone 4 lacks much of AVX-512, and neither its AT&T spelling nor
// Zydis's own is the one that objdump has taught everybody.

#include <algorithm>

#include "arch/x86/code.h"
#include "arch/x86/mnemonic.h"
#include "arch/x86/recent_texts.h"
#include "base/format.h"

namespace perfsift::arch::x86 {
namespace {

void append_number(std::string& out, uint64_t value) { append_hex(out.append("0x"), value); }

void append_signed(std::string& out, int64_t value) {
  if (value < 0) out += '-';
  append_number(out, value < 0 ? 0 - static_cast<uint64_t>(value) : value);
}

std::string_view intel_size_name(unsigned bits) {
  switch (bits) {
    case 8: return "BYTE";
    case 16: return "WORD";
    case 32: return "DWORD";
    case 64: return "QWORD";
    case 80: return "TBYTE";
    case 128: return "XMMWORD";
    case 256: return "YMMWORD";
    case 512: return "ZMMWORD";
    default: return "";
  }
}

// Writes the operands of one instruction.
class OperandWriter {
 public:
  OperandWriter(const isa::Instruction& instruction, const ZydisDecodedInstruction& decoded, bool att,
                std::string_view name, isa::InstructionText& text)
      : instruction_(instruction),
        decoded_(decoded),
        att_(att),
        name_(name),
        text_(text),
        out_(text.operands) {}

  void write(Operands operands) {
    const bool reversed = att_ && decoded_.mnemonic != ZYDIS_MNEMONIC_ENTER;
    if (att_ && !rounding().empty()) out_ += rounding();
    for (size_t step = 0; step < operands.size(); ++step) {
      const size_t index = reversed ? operands.size() - 1 - step : step;
      if (operands[index].encoding == ZYDIS_OPERAND_ENCODING_MASK) continue;
      if (!out_.empty()) out_ += ',';
      write_operand(operands[index]);
      if (index == 0) write_mask();
    }
    if (!att_) out_ += rounding();
  }

 private:
  void write_operand(const ZydisDecodedOperand& operand) {
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      write_immediate(operand);
      return;
    }
    if (operand.type == ZYDIS_OPERAND_TYPE_POINTER) {
      append_number(out_.append(att_ ? "$" : ""), operand.ptr.segment);
      append_number(out_.append(att_ ? ",$" : ":"), operand.ptr.offset);
      return;
    }
    if (att_ && (instruction_.flow == isa::Flow::Call || instruction_.flow == isa::Flow::Jump)) out_ += '*';
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
      write_memory(operand);
    else if (operand.reg.value == ZYDIS_REGISTER_ST0 && operand.encoding == ZYDIS_OPERAND_ENCODING_NONE)
      out_ += att_ ? "%st" : "st";
    else
      write_register(operand.reg.value);
  }

  void write_register(ZydisRegister reg) {
    if (att_) out_ += '%';
    const ZydisShortString* name = ZydisRegisterGetStringWrapped(reg);
    if (reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_ST7)
      out_.append({'s', 't', '(', name->data[2], ')'});
    else if (name != nullptr)
      out_.append(name->data, name->size);
  }

  void write_immediate(const ZydisDecodedOperand& operand) {
    const bool relative = operand.imm.is_relative;
    if (att_ && !relative) out_ += '$';
    const unsigned width = decoded_.operand_width;
    // Only an addition to the code's own address has a target that neither of its operands holds.
    const bool is_target =
        relative || instruction_.target_kind == isa::TargetKind::Immediate ||
        (instruction_.target_kind == isa::TargetKind::Address && decoded_.raw.disp.size == 0);
    if (!name_.empty() && is_target)
      text_.add_name(name_);
    else if (relative)
      append_hex(out_, instruction_.target.value);
    else if (operand.visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT)
      out_ += '1';
    else
      append_number(out_, operand.imm.is_signed && width < 64 ? operand.imm.value.u & ((1ULL << width) - 1)
                                                              : operand.imm.value.u);
  }

  void write_memory(const ZydisDecodedOperand& operand) {
    const bool broadcast =
        decoded_.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID && !decoded_.avx.broadcast.is_static;
    if (!att_ && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN && !intel_size_name(operand.size).empty())
      out_.append(intel_size_name(operand.size)).append(broadcast ? " BCST " : " PTR ");
    const bool named = !name_.empty() && instruction_.target_kind != isa::TargetKind::Immediate;
    ZydisDecodedOperandMem memory = operand.mem;
    if (named && memory.base == ZYDIS_REGISTER_RIP) memory.base = ZYDIS_REGISTER_NONE;
    const bool has_segment = memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS ||
                             operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    const bool absolute = memory.base == ZYDIS_REGISTER_NONE && memory.index == ZYDIS_REGISTER_NONE && !named;
    if (has_segment || (absolute && !att_)) {
      write_register(memory.segment);
      out_ += ':';
    }
    if (absolute)
      append_number(out_, memory.disp.value & (is_32_bit(decoded_) ? UINT32_MAX : UINT64_MAX));
    else if (att_)
      write_att_address(memory, named);
    else
      write_intel_address(memory, named);
    if (broadcast && att_) out_.append("{1to").append(std::to_string(broadcast_count())).append("}");
  }

  // Padding takes up a byte for an index that it does not have.
  bool has_void_index(const ZydisDecodedOperandMem& memory) const {
    return is_32_bit(decoded_) && (decoded_.attributes & ZYDIS_ATTRIB_HAS_SIB) != 0 &&
           memory.base != ZYDIS_REGISTER_ESP && memory.base != ZYDIS_REGISTER_NONE;
  }

  void write_att_address(const ZydisDecodedOperandMem& memory, bool named) {
    if (named)
      text_.add_name(name_);
    else if (decoded_.raw.disp.size != 0)
      append_signed(out_, memory.disp.value);
    if (memory.base == ZYDIS_REGISTER_NONE && memory.index == ZYDIS_REGISTER_NONE) return;
    out_ += '(';
    if (memory.base != ZYDIS_REGISTER_NONE) write_register(memory.base);
    if (memory.index != ZYDIS_REGISTER_NONE) {
      out_ += ',';
      write_register(memory.index);
      out_.append({',', static_cast<char>('0' + memory.scale)});
    } else if (has_void_index(memory)) {
      out_ += ",%eiz,1";
    }
    out_ += ')';
  }

  void write_intel_address(const ZydisDecodedOperandMem& memory, bool named) {
    out_ += '[';
    const auto add_term = [&] {
      if (out_.back() != '[') out_ += '+';
    };
    if (memory.base != ZYDIS_REGISTER_NONE) write_register(memory.base);
    if (memory.index != ZYDIS_REGISTER_NONE) {
      add_term();
      write_register(memory.index);
      out_.append({'*', static_cast<char>('0' + memory.scale)});
    } else if (has_void_index(memory)) {
      out_ += "+eiz*1";
    }
    if (named) {
      add_term();
      text_.add_name(name_);
    } else if (decoded_.raw.disp.size != 0) {
      if (memory.disp.value >= 0) add_term();
      append_signed(out_, memory.disp.value);
    }
    out_ += ']';
  }

  void write_mask() {
    const auto& mask = decoded_.avx.mask;
    if (mask.reg == ZYDIS_REGISTER_NONE || mask.reg == ZYDIS_REGISTER_K0) return;
    out_ += '{';
    write_register(mask.reg);
    out_ += decoded_.raw.evex.z != 0 ? "}{z}" : "}";
  }

  std::string_view rounding() const {
    switch (decoded_.avx.rounding.mode) {
      case ZYDIS_ROUNDING_MODE_RN: return "{rn-sae}";
      case ZYDIS_ROUNDING_MODE_RD: return "{rd-sae}";
      case ZYDIS_ROUNDING_MODE_RU: return "{ru-sae}";
      case ZYDIS_ROUNDING_MODE_RZ: return "{rz-sae}";
      default: return decoded_.avx.has_sae ? "{sae}" : "";
    }
  }

  // The modes from 1-to-2 to 1-to-64 are numbered in a row.
  unsigned broadcast_count() const {
    return 2U << (decoded_.avx.broadcast.mode - ZYDIS_BROADCAST_MODE_1_TO_2);
  }

  const isa::Instruction& instruction_;
  const ZydisDecodedInstruction& decoded_;
  bool att_;
  std::string_view name_;
  isa::InstructionText& text_;
  std::string& out_;
};

class ZydisPrinter final : public isa::Printer {
 public:
  ZydisPrinter(isa::Syntax syntax, Mode mode) : syntax_(syntax), decoder_(mode) {}

  bool print(const isa::Instruction& instruction, Bytes bytes, std::string_view name,
             isa::InstructionText& text) override {
    const std::optional<uint64_t> key = RecentTexts::key_of(instruction, bytes, !name.empty());
    if (key && recent_.find(*key, name, text)) return true;
    if (!spell(instruction, bytes, name, text)) return false;
    if (key) recent_.add(*key, text);
    return true;
  }

 private:
  bool spell(const isa::Instruction& instruction, Bytes bytes, std::string_view name,
             isa::InstructionText& text) {
    const bool att = syntax_ != isa::Syntax::Intel;
    if (as_text(bytes) == "\x66\x90") {
      text.mnemonic = "xchg";
      text.operands = att ? "%ax,%ax" : "ax,ax";
      return true;
    }
    if (!decoder_.decode(bytes)) return false;
    const Operands operands = append_mnemonic(text.mnemonic, decoder_, shown_operands(), syntax_);
    OperandWriter(instruction, decoder_.instruction(), att, name, text).write(operands);
    return true;
  }

  // objdump shows some operands that Zydis counts as hidden, and no register for a long nop.
  Operands shown_operands() {
    const ZydisDecodedInstruction& decoded = decoder_.instruction();
    const auto first = [&](size_t count) {
      const Operands all = decoder_.all_operands();
      return all.first(std::min(count, all.size()));
    };
    switch (decoded.mnemonic) {
      case ZYDIS_MNEMONIC_NOP: return first(1);
      case ZYDIS_MNEMONIC_BLENDVPD:
      case ZYDIS_MNEMONIC_BLENDVPS:
      case ZYDIS_MNEMONIC_PBLENDVB:
      case ZYDIS_MNEMONIC_SHA256RNDS2: return first(3);
      default: break;
    }
    const bool is_string = decoded.meta.category == ZYDIS_CATEGORY_STRINGOP ||
                           decoded.meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
    return is_string ? first(2) : decoder_.visible_operands();
  }

  isa::Syntax syntax_;
  Decoder decoder_;
  RecentTexts recent_;
};

}  // namespace

std::unique_ptr<isa::Printer> Disassembler::make_printer(isa::Syntax syntax) const {
  return std::make_unique<ZydisPrinter>(syntax, mode_);
}

}  // namespace perfsift::arch::x86
