#pragma once

// Bits are counted from the lowest, which is the manual's bit 31.

#include "arch/opcode_table.h"

namespace perfsift::arch::ppc64le {

constexpr isa::Register toc_register = 2;
constexpr uint32_t caller_saved = 0x1ff9;  // r0, and r3 to r12

constexpr uint32_t primary(uint32_t word) { return word >> 26; }
constexpr uint32_t extended(uint32_t word) { return field(word, 1, 10); }
// The fields of general registers. The first is the source of stores, shifts and logical operations.
constexpr isa::Register rt(uint32_t word) { return static_cast<isa::Register>(field(word, 21, 5)); }
constexpr isa::Register ra(uint32_t word) { return static_cast<isa::Register>(field(word, 16, 5)); }
constexpr isa::Register rb(uint32_t word) { return static_cast<isa::Register>(field(word, 11, 5)); }
constexpr int64_t immediate(uint32_t word) { return signed_field(word, 0, 16); }
// Of the rotations of 64 bits.
constexpr uint32_t wide_shift(uint32_t word) { return field(word, 11, 5) | field(word, 1, 1) << 5; }
constexpr uint32_t wide_mask_edge(uint32_t word) { return field(word, 6, 5) | field(word, 5, 1) << 5; }

constexpr uint32_t prefix_opcode = 1;
constexpr uint32_t addi_opcode = 14;
constexpr uint32_t addis_opcode = 15;
constexpr uint32_t conditional_branch_opcode = 16;
constexpr uint32_t branch_opcode = 18;
constexpr uint32_t indexed_opcode = 31;

constexpr bool is_branch_to_link(uint32_t word) { return (word & 0xfc0007fe) == 0x4c000020; }
constexpr bool is_branch_to_count(uint32_t word) { return (word & 0xfc0007fe) == 0x4c000420; }
constexpr bool is_branch_to_register(uint32_t word) {
  return is_branch_to_link(word) || is_branch_to_count(word);
}
constexpr bool is_branch(uint32_t word) {
  return primary(word) == branch_opcode || primary(word) == conditional_branch_opcode ||
         is_branch_to_register(word);
}
constexpr bool always_branches(uint32_t word) {
  return primary(word) == branch_opcode || (rt(word) & 0x14) == 0x14;
}

constexpr bool is_relative_prefix(uint32_t prefix) { return field(prefix, 20, 1) != 0; }
constexpr int64_t prefixed_immediate(uint32_t prefix, uint32_t word) {
  return signed_field(prefix, 0, 18) * 0x10000 + field(word, 0, 16);
}

// Null for a branch, and for what is left to capstone, none of which has a general register for its result.
const OpcodeTable::Entry* find_opcode(uint32_t word);
const OpcodeTable::Entry* find_prefixed_opcode(uint32_t prefix, uint32_t word);

// Of a load or store that is not indexed.
inline int64_t displacement(const OpcodeTable::Entry& entry, uint32_t word) {
  return immediate(word & entry.target_bits());
}

// "eq", or "4*cr7+eq".
void append_condition_bit(std::string& text, uint32_t number);

}  // namespace perfsift::arch::ppc64le
