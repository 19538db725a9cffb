#pragma once

#include "arch/opcode_table.h"

namespace perfsift::arch::riscv64 {

constexpr isa::Register zero_register = 0;
constexpr isa::Register link_register = 1;
constexpr isa::Register stack_register = 2;
constexpr isa::Register global_register = 3;
constexpr isa::Register thread_register = 4;

// The lowest 7 bits, by the manual's names.
enum Major : uint8_t {
  Load = 0x03,
  LoadFloat = 0x07,
  MiscMemory = 0x0f,
  OpImmediate = 0x13,
  Auipc = 0x17,
  OpImmediate32 = 0x1b,
  Store = 0x23,
  StoreFloat = 0x27,
  Atomic = 0x2f,
  Op = 0x33,
  Lui = 0x37,
  Op32 = 0x3b,
  MultiplyAdd = 0x43,
  MultiplySubtract = 0x47,
  NegatedMultiplySubtract = 0x4b,
  NegatedMultiplyAdd = 0x4f,
  OpFloat = 0x53,
  OpVector = 0x57,
  Branch = 0x63,
  Jalr = 0x67,
  Jal = 0x6f,
  System = 0x73,
};

constexpr Major major_of(uint32_t word) { return static_cast<Major>(field(word, 0, 7)); }
constexpr uint32_t funct3(uint32_t word) { return field(word, 12, 3); }
constexpr uint32_t funct7(uint32_t word) { return word >> 25; }
constexpr isa::Register rd(uint32_t word) { return static_cast<isa::Register>(field(word, 7, 5)); }
constexpr isa::Register rs1(uint32_t word) { return static_cast<isa::Register>(field(word, 15, 5)); }
constexpr isa::Register rs2(uint32_t word) { return static_cast<isa::Register>(field(word, 20, 5)); }

constexpr bool sets_global_pointer(uint32_t word) {
  return major_of(word) == OpImmediate && rd(word) == global_register;
}

constexpr uint32_t encode(Major major, uint32_t three = 0, uint32_t seven = 0) {
  return major | three << 12 | seven << 25;
}

constexpr uint32_t ebreak = 0x00100073;

// A constant whose bits are scattered over an instruction.
struct Scattered {
  struct Run {
    uint8_t in_word = 0;
    uint8_t width = 0;
    uint8_t in_value = 0;
  };
  std::array<Run, 8> runs;
  bool is_signed = false;  // then the first run is its highest

  constexpr int64_t read(uint32_t word) const {
    uint32_t value = 0;
    for (const Run& run : runs) value |= field(word, run.in_word, run.width) << run.in_value;
    return is_signed ? signed_field(value, 0, runs[0].in_value + runs[0].width) : value;
  }
  constexpr uint32_t write(uint32_t word, uint64_t value) const {
    for (const Run& run : runs) word = with_field(word, run.in_word, run.width, value >> run.in_value);
    return word;
  }
  constexpr uint32_t bits() const { return write(0, UINT64_MAX); }
};

constexpr Scattered low_immediate{{{{20, 12, 0}}}, true};
constexpr Scattered high_immediate{{{{12, 20, 12}}}, true};
constexpr Scattered store_offset{{{{25, 7, 5}, {7, 5, 0}}}, true};
constexpr Scattered branch_distance{{{{31, 1, 12}, {7, 1, 11}, {25, 6, 5}, {8, 4, 1}}}, true};
constexpr Scattered jump_distance{{{{31, 1, 20}, {12, 8, 12}, {20, 1, 11}, {21, 10, 1}}}, true};
constexpr Scattered short_branch_distance{{{{12, 1, 8}, {5, 2, 6}, {2, 1, 5}, {10, 2, 3}, {3, 2, 1}}}, true};
constexpr Scattered short_jump_distance{
    {{{12, 1, 11}, {8, 1, 10}, {9, 2, 8}, {6, 1, 7}, {7, 1, 6}, {2, 1, 5}, {11, 1, 4}, {3, 3, 1}}}, true};

// The full form of an instruction of 2 or 4 bytes. 0 for an illegal one, or another size.
uint32_t full_form(Bytes instruction);

// Null for a vector instruction too.
const OpcodeTable::Entry* find_opcode(uint32_t word);
std::string_view register_name(uint32_t number);
std::string_view float_register_name(uint32_t number);

// Operands that name a register.
template <unsigned Low>
constexpr Operand general(std::string_view name, Operand::Role role = Operand::Role::Plain) {
  return {name, field_mask(Low, 5),
          [](std::string& text, uint32_t word) { text += register_name(field(word, Low, 5)); }, role};
}
template <unsigned Low>
constexpr Operand floating(std::string_view name) {
  return {name, field_mask(Low, 5),
          [](std::string& text, uint32_t word) { text += float_register_name(field(word, Low, 5)); }};
}

// Vector loads and stores share their major opcodes with those of floating-point numbers.
constexpr bool is_vector_transfer(uint32_t word) {
  return (major_of(word) == LoadFloat || major_of(word) == StoreFloat) &&
         (funct3(word) == 0 || funct3(word) > 4);
}
constexpr uint8_t vector_element_size(uint32_t word) { return static_cast<uint8_t>(1 << funct3(word) % 4); }
// False, with `text` unchanged, if it is no vector instruction.
bool print_vector(uint32_t word, isa::InstructionText& text);

}  // namespace perfsift::arch::riscv64
