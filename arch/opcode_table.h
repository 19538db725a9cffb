#pragma once

// Instructions of 32 bits, described as their manual writes them. A row gives the fixed bits and a syntax
// such as "add{o}{.} rt,ra,rb", whose names are operands. Every bit that no operand covers must match, so an
// alias is a row with fewer operands, and it wins by coming first.

#include <span>
#include <vector>

#include "arch/bit_fields.h"
#include "base/format.h"
#include "base/function_ref.h"
#include "isa/effects.h"

namespace perfsift::arch {

struct Operand {
  enum class Role : uint8_t {
    Plain,
    Written,  // its bits are the number of a general register that gets a value
    Target,   // it spells the instruction's target, if there is one
  };

  std::string_view name;
  uint32_t bits = 0;
  // An operand that appends nothing takes its comma with it.
  void (*append)(std::string& text, uint32_t word) = nullptr;
  Role role = Role::Plain;
};

// What a load or a store moves.
struct Transfer {
  enum class Data : uint8_t { Other, Integer, Float };

  uint8_t size = 0;
  bool reads = false;
  bool writes = false;
  Data data = Data::Other;

  isa::MemoryAccess at(const isa::Sum& address) const {
    return {address, size, reads, writes, data == Data::Float, data == Data::Integer};
  }
  bool exists() const { return reads || writes; }
};
constexpr Transfer loads(uint8_t size, Transfer::Data data = Transfer::Data::Integer) {
  return {size, true, false, data};
}
constexpr Transfer stores(uint8_t size, Transfer::Data data = Transfer::Data::Integer) {
  return {size, false, true, data};
}

struct Opcode {
  uint32_t value = 0;
  std::string_view syntax;
  Transfer transfer = {};
  bool (*applies)(uint32_t word) = nullptr;  // for an alias that relates two fields
};

class OpcodeTable {
 public:
  class Entry {
   public:
    Entry(const Opcode& opcode, std::span<const Operand> operands);

    bool matches(uint32_t word) const {
      return (word & mask_) == value_ && (opcode_->applies == nullptr || opcode_->applies(word));
    }
    const Transfer& transfer() const { return opcode_->transfer; }
    uint32_t target_bits() const { return target_bits_; }
    // A bit for each general register.
    uint32_t written(uint32_t word) const;
    // `write_target` may append the target in its own way, and says whether it has.
    void print(uint32_t word, isa::InstructionText& text, FunctionRef<bool()> write_target) const;

   private:
    struct Piece {
      std::string_view text;
      const Operand* operand = nullptr;  // follows the text
      bool is_in_mnemonic = false;
    };

    uint32_t mask_ = UINT32_MAX;
    uint32_t value_;
    uint32_t target_bits_ = 0;
    const Opcode* opcode_;
    std::vector<Piece> pieces_;
  };

  // Both spans must outlive this. No operand may cover the bits that `key_of` looks at.
  OpcodeTable(std::span<const Opcode> opcodes, std::span<const Operand> operands,
              uint8_t (*key_of)(uint32_t));

  // Null if no row matches.
  const Entry* find(uint32_t word) const;

 private:
  uint8_t (*key_of_)(uint32_t);
  std::array<std::vector<Entry>, 256> entries_;
};

// As "0x1f".
void append_prefixed_hex(std::string& text, uint64_t number);

template <unsigned Low, unsigned Width>
constexpr Operand unsigned_operand(std::string_view name) {
  return {name, field_mask(Low, Width),
          [](std::string& text, uint32_t word) { append_decimal(text, field(word, Low, Width)); }};
}

template <unsigned Low, unsigned Width>
constexpr Operand signed_operand(std::string_view name, Operand::Role role = Operand::Role::Plain) {
  return {name, field_mask(Low, Width),
          [](std::string& text, uint32_t word) { append_decimal(text, signed_field(word, Low, Width)); },
          role};
}

// Such as r9 or v31.
template <char Letter, unsigned Low>
constexpr Operand register_operand(std::string_view name, Operand::Role role = Operand::Role::Plain) {
  return {name, field_mask(Low, 5),
          [](std::string& text, uint32_t word) { append_decimal(text += Letter, field(word, Low, 5)); },
          role};
}

// A letter that a mnemonic has if a bit is set.
template <char Letter, unsigned Bit>
constexpr Operand suffix_operand(std::string_view name) {
  return {name, 1U << Bit,
          [](std::string& text, uint32_t word) { text.append(field(word, Bit, 1), Letter); }};
}

}  // namespace perfsift::arch
