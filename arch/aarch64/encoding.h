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

// The instructions that can complete the address of a page: add, and loads and stores with 12 bits.
constexpr bool adds_low_bits(uint32_t word) { return (word & 0xffc00000) == 0x91000000; }
constexpr bool accesses_at_low_bits(uint32_t word) { return (word & 0x3b000000) == 0x39000000; }

}  // namespace perfsift::arch::aarch64
