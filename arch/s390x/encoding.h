#pragma once

#include "base/bytes.h"

namespace perfsift::arch::s390x {

// The top two bits of the first byte give the length.
constexpr size_t length_of(uint8_t first_byte) { return first_byte < 0x40 ? 2 : first_byte < 0xc0 ? 4 : 6; }

inline unsigned nibbles(Bytes bytes, unsigned first, unsigned count = 1) {
  unsigned value = 0;
  for (unsigned index = first; index < first + count; ++index)
    value = value << 4 | (index % 2 == 0 ? bytes[index / 2] >> 4 : bytes[index / 2] & 15);
  return value;
}

// Of a storage operand: 12 bits, or 20 with a sign.
inline int64_t displacement_of(Bytes bytes, bool is_long) {
  return int64_t{nibbles(bytes, 5, 3)} + (is_long ? static_cast<int8_t>(bytes[4]) * 4096 : 0);
}

}  // namespace perfsift::arch::s390x
