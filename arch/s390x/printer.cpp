#include <fmt/format.h>

#include <algorithm>

#include "arch/capstone.h"
#include "arch/s390x/encoding.h"
#include "arch/s390x/plugin.h"
#include "arch/s390x/supplement.h"
#include "base/format.h"
#include "base/text.h"

namespace perfsift::arch::s390x {
namespace {

// objdump writes numbers in decimal, and no blanks.
void append_operands(std::string& out, std::string_view operands) {
  while (!operands.empty()) {
    size_t used = 1;
    if (operands.starts_with("0x")) {
      used = std::min(operands.find_first_of(",( )"), operands.size());
      out += std::to_string(parse_integer<uint64_t>(operands.substr(2, used - 2), 16).value_or(0));
    } else if (operands[0] != ' ') {
      out += operands[0];
    }
    operands.remove_prefix(used);
  }
}

void prefer_objdump_synonyms(Bytes bytes, isa::InstructionText& text) {
  constexpr uint8_t zero_rest = 0x80;
  std::string& mnemonic = text.mnemonic;
  if ((mnemonic == "risbg" || mnemonic == "risbgn") && (bytes[3] & zero_rest) != 0) {
    mnemonic += 'z';
    text.operands = fmt::format("%r{},%r{},{},{},{}", bytes[1] >> 4, bytes[1] & 15, bytes[2],
                                bytes[3] - zero_rest, bytes[4]);
  }
  // A comparison has three outcomes, so "high or equal" is "not low".
  if (bytes[0] != 0xec || !mnemonic.starts_with('c')) return;
  for (const auto& [theirs, ours] : {std::pair("he", "nl"), {"le", "nh"}, {"lh", "ne"}})
    if (mnemonic.ends_with(theirs)) mnemonic.replace(mnemonic.size() - 2, 2, ours);
}

class SystemZPrinter final : public isa::Printer {
 public:
  bool print(const isa::Instruction& instruction, Bytes bytes, std::string_view name,
             isa::InstructionText& text) override {
    if (bytes.size() != length_of(bytes[0])) return false;
    if (!print_supplement(bytes, text)) {
      const cs_insn* decoded = capstone_.decode(bytes, instruction.address);
      if (decoded == nullptr) return false;
      text.mnemonic = decoded->mnemonic;
      append_operands(text.operands, decoded->op_str);
    }
    prefer_objdump_synonyms(bytes, text);
    if (instruction.target_kind == isa::TargetKind::None) return true;
    text.operands.resize(text.operands.rfind(',') + 1);
    if (name.empty())
      append_hex(text.operands, instruction.target.value);
    else
      text.add_name(name);
    return true;
  }

 private:
  Capstone capstone_{capstone_s390x, CS_MODE_BIG_ENDIAN};
};

}  // namespace

std::unique_ptr<isa::Printer> Disassembler::make_printer(isa::Syntax) const {
  return std::make_unique<SystemZPrinter>();
}

}  // namespace perfsift::arch::s390x
