#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "arch/aarch64/encoding.h"
#include "arch/aarch64/plugin.h"
#include "arch/capstone.h"
#include "base/format.h"

namespace perfsift::arch::aarch64 {
namespace {

std::string general_register(uint32_t word, unsigned low, bool wide) {
  const uint32_t number = field(word, low, 5);
  return (wide ? "x" : "w") + (number == 31 ? "zr" : std::to_string(number));
}

// capstone 4 knows none of the named hints after Armv8.0.
bool print_hint(uint32_t word, isa::InstructionText& text) {
  struct Hint {
    uint32_t number;
    std::string_view mnemonic;
    std::string_view operand;
  };
  static constexpr auto hints = std::to_array<Hint>({
      {7, "xpaclri"},
      {8, "pacia1716"},
      {10, "pacib1716"},
      {12, "autia1716"},
      {14, "autib1716"},
      {20, "csdb"},
      {25, "paciasp"},
      {27, "pacibsp"},
      {29, "autiasp"},
      {31, "autibsp"},
      {32, "bti"},
      {34, "bti", "c"},
      {36, "bti", "j"},
      {38, "bti", "jc"},
  });
  if ((word & 0xfffff01f) != 0xd503201f) return false;
  const auto* hint = std::ranges::find(hints, field(word, 5, 7), &Hint::number);
  if (hint == hints.end()) return false;
  text.mnemonic = hint->mnemonic;
  text.operands = hint->operand;
  return true;
}

// Nor the atomics of Armv8.1, which is where contended programs spend their time.
bool print_atomic(uint32_t word, isa::InstructionText& text) {
  static constexpr auto operations = std::to_array<std::string_view>(
      {"ldadd", "ldclr", "ldeor", "ldset", "ldsmax", "ldsmin", "ldumax", "ldumin", "swp"});
  const bool is_cas = (word & 0x3fa07c00) == 0x08a07c00;
  if (!is_cas && ((word & 0x3f200c00) != 0x38200000 || field(word, 12, 4) >= operations.size())) return false;
  const uint32_t size = field(word, 30, 2);
  const uint32_t base = field(word, 5, 5);
  text.mnemonic = is_cas ? "cas" : operations[field(word, 12, 4)];
  if (field(word, is_cas ? 22 : 23, 1) != 0) text.mnemonic += 'a';
  if (field(word, is_cas ? 15 : 22, 1) != 0) text.mnemonic += 'l';
  if (size < 2) text.mnemonic += size == 0 ? 'b' : 'h';
  text.operands =
      fmt::format("{}, {}, [{}]", general_register(word, 16, size == 3), general_register(word, 0, size == 3),
                  base == 31 ? "sp" : general_register(word, 5, true));
  return true;
}

// movz and movn as the `mov` of their whole value, on which capstone's versions disagree.
bool print_wide_move(uint32_t word, isa::InstructionText& text) {
  const bool wide = word >> 31 != 0;
  const unsigned shift = 16 * field(word, 21, 2);
  if ((word & 0x3f800000) != 0x12800000 || (!wide && shift >= 32)) return false;
  uint64_t value = uint64_t{field(word, 5, 16)} << shift;
  if (field(word, 30, 1) == 0) value = wide ? ~value : ~value & UINT32_MAX;
  text.mnemonic = "mov";
  text.operands = general_register(word, 0, wide) + ", #0x";
  append_hex(text.operands, value);
  return true;
}

void prefer_objdump_synonyms(uint32_t word, isa::InstructionText& text) {
  if (text.mnemonic == "b.hs") text.mnemonic = "b.cs";
  if (text.mnemonic == "b.lo") text.mnemonic = "b.cc";
  if (text.mnemonic == "ins") text.mnemonic = "mov";
  const bool bitmask_move = (word & 0x7f8003e0) == 0x320003e0;
  if (bitmask_move && text.mnemonic == "orr") {
    text.mnemonic = "mov";
    text.operands.erase(text.operands.find(','), std::string_view(", xzr").size());
  }
}

void write_target(const isa::Instruction& instruction, uint32_t word, std::string_view name,
                  isa::InstructionText& text) {
  std::string& operands = text.operands;
  const bool is_access = accesses_at_low_bits(word);
  if (!adds_low_bits(word) && !is_access) {
    const size_t blank = operands.rfind(' ');
    operands.resize(blank == std::string::npos ? 0 : blank + 1);
    if (name.empty())
      append_hex(operands,
                 instruction.page_only ? instruction.target.value & ~0xfffULL : instruction.target.value);
    else
      text.add_name(name);
  } else if (!name.empty()) {
    operands.resize(std::min(operands.find_first_of(",]", operands.find(',') + 1), operands.size()));
    operands += ", :lo12:";
    text.add_name(name);
    if (is_access) operands += ']';
  }
}

class Arm64Printer final : public isa::Printer {
 public:
  bool print(const isa::Instruction& instruction, Bytes bytes, std::string_view name,
             isa::InstructionText& text) override {
    if (bytes.size() != 4) return false;
    const uint32_t word = word_at(bytes.data());
    if (word >> 16 == 0) {
      text.mnemonic = "udf";
      text.operands = fmt::format("#{}", word);
      return true;
    }
    if (print_hint(word, text) || print_atomic(word, text) || print_wide_move(word, text)) return true;
    const cs_insn* decoded = capstone_.decode(bytes, instruction.address);
    if (decoded == nullptr) return false;
    text.mnemonic = decoded->mnemonic;
    text.operands = decoded->op_str;
    prefer_objdump_synonyms(word, text);
    if (instruction.target_kind != isa::TargetKind::None) write_target(instruction, word, name, text);
    return true;
  }

 private:
  Capstone capstone_{capstone_aarch64, CS_MODE_LITTLE_ENDIAN};
};

}  // namespace

std::unique_ptr<isa::Printer> Disassembler::make_printer(isa::Syntax) const {
  return std::make_unique<Arm64Printer>();
}

}  // namespace perfsift::arch::aarch64
