#include "arch/riscv64/encoding.h"
#include "arch/riscv64/plugin.h"
#include "base/format.h"

namespace perfsift::arch::riscv64 {
namespace {

class RiscvPrinter final : public isa::Printer {
 public:
  bool print(const isa::Instruction& instruction, Bytes bytes, std::string_view name,
             isa::InstructionText& text) override {
    if (bytes.size() == 2 && bytes[0] == 0 && bytes[1] == 0) {
      text.mnemonic = "unimp";
      return true;
    }
    const uint32_t word = full_form(bytes);
    if (instruction.target_kind == isa::TargetKind::None) name = {};
    // The alias for low bits of 0 has no place for a name.
    const bool hides_name = !name.empty() && low_immediate.read(word) == 0 &&
                            (major_of(word) == Jalr || major_of(word) == OpImmediate);
    const OpcodeTable::Entry* entry = find_opcode(hides_name ? low_immediate.write(word, 1) : word);
    if (entry == nullptr) return print_vector(word, text);
    entry->print(word, text, [&] { return write_target(instruction, word, name, text); });
    return true;
  }

 private:
  static bool write_target(const isa::Instruction& instruction, uint32_t word, std::string_view name,
                           isa::InstructionText& text) {
    const Major major = major_of(word);
    const bool is_distance = major == Branch || major == Jal;
    if (name.empty()) {
      if (is_distance) append_hex(text.operands, instruction.target.value);
      return is_distance;
    }
    const bool is_low_half = !is_distance && major != Auipc && major != Lui;
    if (is_low_half)
      text.operands += rs1(word) == global_register && !sets_global_pointer(word) ? "%gprel(" : "%lo(";
    text.add_name(name);
    if (is_low_half) text.operands += ')';
    return true;
  }
};

}  // namespace

std::unique_ptr<isa::Printer> Disassembler::make_printer(isa::Syntax) const {
  return std::make_unique<RiscvPrinter>();
}

}  // namespace perfsift::arch::riscv64
