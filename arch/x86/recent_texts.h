#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "isa/instruction.h"

namespace perfsift::arch::x86 {

// The texts of recent instructions. Compilers repeat a few thousand encodings, and Zydis takes ten times as
// long as a copy.
class RecentTexts {
 public:
  // All that the text depends on, in one word; empty if there is more. No encoding starts with another, so
  // the length can be left out.
  static std::optional<uint64_t> key_of(const isa::Instruction& instruction, Bytes bytes, bool is_named) {
    // A 32-bit call that only fetches its own address has no flow of a call.
    if (instruction.flow == isa::Flow::Jump || instruction.flow == isa::Flow::Call || bytes[0] == 0xe8) {
      // A name takes the place of the distance, which leaves the opcode.
      if (!is_named || instruction.target_kind != isa::TargetKind::Code) return std::nullopt;
      if (bytes.size() == 2 || (bytes.size() == 5 && (bytes[0] | 1) == 0xe9)) return bytes[0];
      if (bytes.size() == 6 && bytes[0] == 0x0f) return bytes[0] | bytes[1] << 8;
      return std::nullopt;
    }
    if (is_named || bytes.size() > sizeof(uint64_t)) return std::nullopt;
    if (bytes.size() < 4)
      return bytes[0] | bytes[bytes.size() / 2] << bytes.size() / 2 * 8 |
             bytes.back() << (bytes.size() - 1) * 8;
    return load<uint32_t>(bytes.data(), std::endian::little) |
           uint64_t{load<uint32_t>(&bytes.back() - 3, std::endian::little)} << (bytes.size() - 4) * 8;
  }

  bool find(uint64_t key, std::string_view name, isa::InstructionText& text) const {
    const Slot& slot = slots_[place_of(key)];
    if (slot.key != key || slot.mnemonic_size == 0) return false;
    text.mnemonic.append(slot.text.data(), slot.mnemonic_size);
    if (name.empty())
      text.operands.append(slot.text.data() + slot.mnemonic_size, slot.operands_size);
    else
      text.add_name(name);
    return true;
  }

  void add(uint64_t key, const isa::InstructionText& text) {
    Slot& slot = slots_[place_of(key)];
    const std::string_view operands = text.name_size == 0 ? text.operands : std::string_view();
    if (text.mnemonic.size() + operands.size() > slot.text.size()) return;
    slot = {key, static_cast<uint8_t>(text.mnemonic.size()), static_cast<uint8_t>(operands.size())};
    std::ranges::copy(operands, std::ranges::copy(text.mnemonic, slot.text.begin()).out);
  }

 private:
  struct Slot {
    uint64_t key = 0;
    uint8_t mnemonic_size = 0;
    uint8_t operands_size = 0;
    std::array<char, 38> text{};
  };
  static constexpr unsigned place_bits = 13;

  static size_t place_of(uint64_t key) { return key * 0x9e3779b97f4a7c15 >> (64 - place_bits); }

  std::vector<Slot> slots_{size_t{1} << place_bits};
};

}  // namespace perfsift::arch::x86
