#pragma once

// An instruction is one little-endian word, whatever the byte order of the data.

#include "base/address.h"
#include "base/bytes.h"

namespace perfsift::arch::aarch64 {

inline uint32_t word_at(const uint8_t* code) { return load<uint32_t>(code, std::endian::little); }

constexpr uint32_t field(uint32_t word, unsigned low, unsigned width) {
  return (word >> low) & ((1U << width) - 1);
}
constexpr int64_t signed_field(uint32_t word, unsigned low, unsigned width) {
  return static_cast<int32_t>(word << (32 - low - width)) >> (32 - width);
}

constexpr bool is_adrp(uint32_t word) { return (word & 0x9f000000) == 0x90000000; }
// In bytes for adr, in pages for adrp.
constexpr int64_t adr_distance(uint32_t word) { return signed_field(word, 5, 19) * 4 + field(word, 29, 2); }
constexpr ElfAddress adrp_page(uint32_t word, ElfAddress address) {
  return ElfAddress(address.value & ~0xfffULL) + adr_distance(word) * 4096;
}

// Whether the low five bits of an instruction that neither branches nor touches memory may name a general
// register that it writes.
constexpr bool writes_general_register(uint32_t word) {
  if ((word & 0x1fe00000) == 0x1a400000) return false;  // ccmp and ccmn
  if ((word & 0x0e000000) != 0x0e000000) return true;
  const bool to_integer =
      (word & 0x5f20fc00) == 0x1e200000 && field(word, 17, 2) != 1 && field(word, 16, 3) != 7;
  const bool to_fixed_point = (word & 0x5f3e0000) == 0x1e180000;
  const bool from_lane = (word & 0xbfe0ec00) == 0x0e002c00;
  return to_integer || to_fixed_point || from_lane;
}

}  // namespace perfsift::arch::aarch64
