#include "arch/capstone.h"
#include "arch/ppc64le/encoding.h"
#include "arch/ppc64le/plugin.h"
#include "base/format.h"
#include "base/text.h"

namespace perfsift::arch::ppc64le {
namespace {

// The mnemonic of a branch says what it tests, where it goes, whether it links and which way it is predicted.
void print_condition(uint32_t word, isa::InstructionText& text) {
  constexpr std::string_view conditions[] = {"ge", "le", "ne", "ns", "lt", "gt", "eq", "so"};
  const uint32_t options = rt(word);
  const bool tests_bit = (options & 16) == 0;
  const bool counts = (options & 4) == 0;
  const bool wants_set = (options & 8) != 0;
  uint32_t hint = 0;
  text.mnemonic = "b";
  if (primary(word) == branch_opcode) {
    // It has no options.
  } else if (counts) {
    text.mnemonic += (options & 2) != 0 ? "dz" : "dnz";
    if (tests_bit) {
      text.mnemonic += wants_set ? 't' : 'f';
      append_condition_bit(text.operands, ra(word));
    } else {
      hint = (options >> 2 & 2) | (options & 1);
    }
  } else if (tests_bit) {
    text.mnemonic += conditions[(wants_set ? 4 : 0) + ra(word) % 4];
    if (ra(word) >= 4) append_decimal(text.operands += "cr", ra(word) / 4);
    hint = options & 3;
  } else if (!is_branch_to_register(word)) {
    text.mnemonic += 'c';
    append_decimal(text.operands, options);
    append_condition_bit(text.operands += ',', ra(word));
  }
  if (is_branch_to_register(word)) text.mnemonic += is_branch_to_link(word) ? "lr" : "ctr";
  if ((word & 1) != 0) text.mnemonic += 'l';
  if ((word & 2) != 0) text.mnemonic += 'a';
  if (hint >= 2) text.mnemonic += hint == 3 ? '+' : '-';
}

void print_branch(const isa::Instruction& branch, uint32_t word, std::string_view name,
                  isa::InstructionText& text) {
  print_condition(word, text);
  if (is_branch_to_register(word)) return;
  if (!text.operands.empty()) text.operands += ',';
  if (name.empty())
    append_hex(text.operands, branch.target.value);
  else
    text.add_name(name);
}

// How code for POWER10 gets most of its floating-point and vector constants.
bool print_splat(uint32_t prefix, uint32_t word, isa::InstructionText& text) {
  if (prefix >> 16 != 0x0500 || (word & 0xfc1c0000) != 0x80040000) return false;
  text.mnemonic = field(word, 17, 1) != 0 ? "xxspltiw" : "xxspltidp";
  append_decimal(text.operands += "vs", rt(word) | field(word, 16, 1) << 5);
  append_decimal(text.operands += ',', static_cast<int32_t>(prefix << 16 | field(word, 0, 16)));
  return true;
}

bool print_prefixed(uint32_t prefix, uint32_t word, std::string_view name, isa::InstructionText& text) {
  const OpcodeTable::Entry* entry = find_prefixed_opcode(prefix, word);
  if (entry == nullptr) return print_splat(prefix, word, text);
  const bool is_relative = is_relative_prefix(prefix);
  const auto write_immediate = [&] {
    if (name.empty() || !is_relative) {
      append_decimal(text.operands, prefixed_immediate(prefix, word));
    } else {
      text.add_name(name);
      text.operands += "@pcrel";
    }
    return true;
  };
  if (!entry->transfer().exists() && ra(word) == 0) {
    text.mnemonic = is_relative ? "pla" : "pli";
    append_decimal(text.operands += 'r', rt(word));
    text.operands += ',';
    return write_immediate();
  }
  entry->print(word, text, write_immediate);
  if (is_relative) text.operands.resize(text.operands.size() - std::string_view("(0)").size());
  return true;
}

class PowerPrinter final : public isa::Printer {
 public:
  bool print(const isa::Instruction& instruction, Bytes bytes, std::string_view name,
             isa::InstructionText& text) override {
    if (bytes.size() < 4) return false;
    const uint32_t word = word_at(bytes.data());
    if (bytes.size() == 8) return print_prefixed(word, word_at(&bytes[4]), name, text);
    if (instruction.flow == isa::Flow::Data || word == 0) {
      text.mnemonic = ".long";
      append_prefixed_hex(text.operands, word);
    } else if (is_branch(word)) {
      print_branch(instruction, word, name, text);
    } else if (const OpcodeTable::Entry* entry = find_opcode(word)) {
      entry->print(word, text, [&] {
        if (name.empty() || instruction.target_kind == isa::TargetKind::None) return false;
        text.add_name(name);
        text.operands += primary(word) == addis_opcode ? "@ha" : ra(word) == toc_register ? "@toc" : "@l";
        return true;
      });
    } else {
      return print_with_capstone(bytes, text);
    }
    return true;
  }

 private:
  bool print_with_capstone(Bytes bytes, isa::InstructionText& text) {
    const cs_insn* decoded = capstone_.decode(bytes, {});
    if (decoded == nullptr) return false;
    text.mnemonic = decoded->mnemonic;
    // capstone calls the first 32 vector-scalar registers by their floating-point names, and prefers
    // hexadecimal.
    const bool is_vector_scalar = primary(word_at(bytes.data())) == 60;
    for (const std::string_view operand : split(decoded->op_str, ',')) {
      if (!text.operands.empty()) text.operands += ',';
      if (const auto number =
              operand.starts_with("0x") ? parse_integer<int64_t>(operand.substr(2), 16) : std::nullopt)
        append_decimal(text.operands, *number);
      else if (is_vector_scalar && operand.starts_with('f'))
        text.operands.append("vs").append(operand.substr(1));
      else
        text.operands += operand;
    }
    return true;
  }

  Capstone capstone_{CS_ARCH_PPC, static_cast<cs_mode>(CS_MODE_64 | CS_MODE_LITTLE_ENDIAN)};
};

}  // namespace

std::unique_ptr<isa::Printer> Disassembler::make_printer(isa::Syntax) const {
  return std::make_unique<PowerPrinter>();
}

}  // namespace perfsift::arch::ppc64le
