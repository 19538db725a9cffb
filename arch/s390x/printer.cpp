#include <algorithm>

#include "arch/capstone.h"
#include "arch/s390x/plugin.h"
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

class SystemZPrinter final : public isa::Printer {
 public:
  bool print(const isa::Instruction& instruction, Bytes bytes, std::string_view name,
             isa::InstructionText& text) override {
    const cs_insn* decoded = capstone_.decode(bytes, instruction.address);
    if (decoded == nullptr) return false;
    text.mnemonic = decoded->mnemonic;
    std::string_view operands = decoded->op_str;
    if (instruction.padding) {
      text.mnemonic = bytes[0] == 0x07   ? "nopr"
                      : bytes[0] == 0x47 ? "nop"
                      : bytes[0] == 0xa7 ? "jnop"
                                         : "jgnop";
      operands.remove_prefix(operands.find(',') + 1);
    }
    if (instruction.target_kind == isa::TargetKind::None) {
      append_operands(text.operands, operands);
      return true;
    }
    append_operands(text.operands, operands.substr(0, operands.rfind(',') + 1));
    if (name.empty())
      isa::append_hex(text.operands, instruction.target.value);
    else
      text.add_name(name);
    return true;
  }

 private:
  Capstone capstone_{CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN};
};

}  // namespace

std::unique_ptr<isa::Printer> Plugin::make_printer(isa::Syntax) const {
  return std::make_unique<SystemZPrinter>();
}

}  // namespace perfsift::arch::s390x
