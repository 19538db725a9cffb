#include "arch/opcode_table.h"

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace perfsift::arch {

OpcodeTable::Entry::Entry(const Opcode& opcode, std::span<const Operand> operands)
    : value_(opcode.value), opcode_(&opcode) {
  const auto add = [&](std::string_view text, std::string_view name, bool is_in_mnemonic) {
    Piece& piece = pieces_.emplace_back(Piece{text, nullptr, is_in_mnemonic});
    if (name.empty()) return;
    const auto found = std::ranges::find(operands, name, &Operand::name);
    if (found == operands.end()) fail("no operand {} for {}", name, opcode.syntax);
    piece.operand = &*found;
    mask_ &= ~found->bits;
    if (found->role == Operand::Role::Target) target_bits_ = found->bits;
  };
  const auto take = [](std::string_view& rest, size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  };
  std::string_view rest = opcode.syntax;
  for (std::string_view mnemonic = take(rest, rest.find(' ')); !mnemonic.empty(); take(mnemonic, 1)) {
    const std::string_view text = take(mnemonic, mnemonic.find('{'));
    take(mnemonic, 1);
    add(text, take(mnemonic, mnemonic.find('}')), true);
  }
  constexpr std::string_view punctuation = ",()";
  for (take(rest, 1); !rest.empty();) {
    const std::string_view text = take(rest, rest.find_first_not_of(punctuation));
    add(text, take(rest, rest.find_first_of(punctuation)), false);
  }
}

uint32_t OpcodeTable::Entry::written(uint32_t word) const {
  uint32_t registers = 0;
  for (const Piece& piece : pieces_)
    if (piece.operand != nullptr && piece.operand->role == Operand::Role::Written)
      registers |= 1U << field(word, std::countr_zero(piece.operand->bits), 5);
  return registers;
}

void OpcodeTable::Entry::print(uint32_t word, isa::InstructionText& text,
                               FunctionRef<bool()> write_target) const {
  for (const Piece& piece : pieces_) {
    std::string& out = piece.is_in_mnemonic ? text.mnemonic : text.operands;
    if (!out.empty() || piece.text != ",") out += piece.text;
    if (piece.operand == nullptr || (piece.operand->role == Operand::Role::Target && write_target()))
      continue;
    piece.operand->append(out, word);
    if (out.ends_with(',')) out.pop_back();
  }
}

OpcodeTable::OpcodeTable(std::span<const Opcode> opcodes, std::span<const Operand> operands,
                         uint8_t (*key_of)(uint32_t))
    : key_of_(key_of) {
  for (const Opcode& opcode : opcodes) entries_[key_of(opcode.value)].emplace_back(opcode, operands);
}

const OpcodeTable::Entry* OpcodeTable::find(uint32_t word) const {
  for (const Entry& entry : entries_[key_of_(word)])
    if (entry.matches(word)) return &entry;
  return nullptr;
}

void append_prefixed_hex(std::string& text, uint64_t number) { append_hex(text += "0x", number); }

}  // namespace perfsift::arch
