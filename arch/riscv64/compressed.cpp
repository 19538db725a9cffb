// The extensions C and Zcb. Fields of three bits name x8 to x15.

#include "arch/riscv64/encoding.h"

namespace perfsift::arch::riscv64 {
namespace {

constexpr Scattered six_bits{{{{12, 1, 5}, {2, 5, 0}}}, true};
constexpr Scattered word_offset{{{{5, 1, 6}, {10, 3, 3}, {6, 1, 2}}}};
constexpr Scattered doubleword_offset{{{{5, 2, 6}, {10, 3, 3}}}};
constexpr Scattered byte_offset{{{{5, 1, 1}, {6, 1, 0}}}};
constexpr Scattered frame_offset{{{{7, 4, 6}, {11, 2, 4}, {5, 1, 3}, {6, 1, 2}}}};
constexpr Scattered frame_size{{{{12, 1, 9}, {3, 2, 7}, {5, 1, 6}, {2, 1, 5}, {6, 1, 4}}}, true};
constexpr Scattered stack_word_load{{{{2, 2, 6}, {12, 1, 5}, {4, 3, 2}}}};
constexpr Scattered stack_doubleword_load{{{{2, 3, 6}, {12, 1, 5}, {5, 2, 3}}}};
constexpr Scattered stack_word_store{{{{7, 2, 6}, {9, 4, 2}}}};
constexpr Scattered stack_doubleword_store{{{{7, 3, 6}, {10, 3, 3}}}};

constexpr uint32_t with_registers(uint32_t opcode, uint32_t target, uint32_t first, uint32_t second) {
  return opcode | target << 7 | first << 15 | second << 20;
}
constexpr uint32_t with_constant(uint32_t opcode, uint32_t target, uint32_t source, int64_t constant) {
  return low_immediate.write(with_registers(opcode, target, source, 0), constant);
}
constexpr uint32_t as_store(uint32_t opcode, uint32_t source, uint32_t base, int64_t offset) {
  return store_offset.write(with_registers(opcode, 0, base, source), offset);
}
constexpr uint32_t upper_short_register(uint32_t half) { return 8 + field(half, 7, 3); }
constexpr uint32_t lower_short_register(uint32_t half) { return 8 + field(half, 2, 3); }

uint32_t expand_transfer(uint32_t half) {
  const uint32_t data = lower_short_register(half);
  const uint32_t base = upper_short_register(half);
  const int64_t offset = doubleword_offset.read(half);
  switch (half >> 13) {
    case 0:
      return frame_offset.read(half) == 0
                 ? 0
                 : with_constant(OpImmediate, data, stack_register, frame_offset.read(half));
    case 1: return with_constant(encode(LoadFloat, 3), data, base, offset);
    case 2: return with_constant(encode(Load, 2), data, base, word_offset.read(half));
    case 3: return with_constant(encode(Load, 3), data, base, offset);
    case 5: return as_store(encode(StoreFloat, 3), data, base, offset);
    case 6: return as_store(encode(Store, 2), data, base, word_offset.read(half));
    case 7: return as_store(encode(Store, 3), data, base, offset);
    default: break;
  }
  const int64_t small = byte_offset.read(half);
  switch (field(half, 10, 3)) {
    case 0: return with_constant(encode(Load, 4), data, base, small);
    case 1: return with_constant(encode(Load, small % 2 != 0 ? 1 : 5), data, base, small & 2);
    case 2: return as_store(encode(Store, 0), data, base, small);
    case 3: return small % 2 != 0 ? 0 : as_store(encode(Store, 1), data, base, small);
    default: return 0;
  }
}

uint32_t expand_in_place(uint32_t half) {
  const uint32_t own = upper_short_register(half);
  const int64_t constant = six_bits.read(half);
  switch (field(half, 10, 2)) {
    case 0: return with_constant(encode(OpImmediate, 5), own, own, constant & 63);
    case 1: return with_constant(encode(OpImmediate, 5), own, own, 0x400 | (constant & 63));
    case 2: return with_constant(encode(OpImmediate, 7), own, own, constant);
    default: break;
  }
  // sub, xor, or, and, subw, addw, mul
  constexpr uint32_t binary[] = {encode(Op, 0, 32),   encode(Op, 4), encode(Op, 6),   encode(Op, 7),
                                 encode(Op32, 0, 32), encode(Op32),  encode(Op, 0, 1)};
  // zext.b, sext.b, zext.h, sext.h, zext.w, not
  constexpr uint32_t unary[] = {0x0ff07013, 0x60401013, 0x0800403b, 0x60501013, 0x0800003b, 0xfff04013};
  if (const uint32_t which = field(half, 12, 1) * 4 + field(half, 5, 2); which < std::size(binary))
    return with_registers(binary[which], own, own, lower_short_register(half));
  return field(half, 2, 3) < std::size(unary) ? with_registers(unary[field(half, 2, 3)], own, own, 0) : 0;
}

uint32_t expand_constant_or_jump(uint32_t half) {
  const uint32_t own = rd(half);
  const int64_t constant = six_bits.read(half);
  switch (half >> 13) {
    case 0: return with_constant(OpImmediate, own, own, constant);
    case 1: return own == 0 ? 0 : with_constant(OpImmediate32, own, own, constant);
    case 2: return with_constant(OpImmediate, own, 0, constant);
    case 3:
      if (constant == 0) return 0;
      return own == stack_register ? with_constant(OpImmediate, own, own, frame_size.read(half))
                                   : high_immediate.write(with_registers(Lui, own, 0, 0), constant * 0x1000);
    case 4: return expand_in_place(half);
    case 5: return jump_distance.write(Jal, short_jump_distance.read(half));
    default:
      return branch_distance.write(
          with_registers(encode(Branch, field(half, 13, 1)), 0, upper_short_register(half), 0),
          short_branch_distance.read(half));
  }
}

uint32_t expand_stack_or_register(uint32_t half) {
  const uint32_t own = rd(half);
  const uint32_t other = field(half, 2, 5);
  const bool is_variant = field(half, 12, 1) != 0;
  switch (half >> 13) {
    case 0: return with_constant(encode(OpImmediate, 1), own, own, six_bits.read(half) & 63);
    case 1: return with_constant(encode(LoadFloat, 3), own, stack_register, stack_doubleword_load.read(half));
    case 2:
      return own == 0 ? 0 : with_constant(encode(Load, 2), own, stack_register, stack_word_load.read(half));
    case 3:
      return own == 0 ? 0
                      : with_constant(encode(Load, 3), own, stack_register, stack_doubleword_load.read(half));
    case 5: return as_store(encode(StoreFloat, 3), other, stack_register, stack_doubleword_store.read(half));
    case 6: return as_store(encode(Store, 2), other, stack_register, stack_word_store.read(half));
    case 7: return as_store(encode(Store, 3), other, stack_register, stack_doubleword_store.read(half));
    default: break;
  }
  if (other != 0) return with_registers(Op, own, is_variant ? own : zero_register, other);  // add, mv
  if (own != 0) return with_registers(Jalr, is_variant ? link_register : zero_register, own, 0);
  return is_variant ? ebreak : 0;
}

}  // namespace

uint32_t full_form(Bytes instruction) {
  if (instruction.size() == 4) return word_at(instruction.data());
  if (instruction.size() != 2) return 0;
  const uint32_t half = load<uint16_t>(instruction.data(), std::endian::little);
  switch (half % 4) {
    case 0: return expand_transfer(half);
    case 1: return expand_constant_or_jump(half);
    case 2: return expand_stack_or_register(half);
    default: return 0;
  }
}

}  // namespace perfsift::arch::riscv64
