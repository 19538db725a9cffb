#pragma once

// An instruction is one little-endian word, whatever the byte order of the data.

#include "arch/bit_fields.h"
#include "base/address.h"

namespace perfsift::arch::aarch64 {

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
