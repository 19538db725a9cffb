#pragma once

// For instructions that are little-endian words.

#include "base/bytes.h"

namespace perfsift::arch {

inline uint32_t word_at(const uint8_t* code) { return load<uint32_t>(code, std::endian::little); }

constexpr uint32_t field(uint32_t word, unsigned low, unsigned width) {
  return (word >> low) & ((1U << width) - 1);
}
constexpr int64_t signed_field(uint32_t word, unsigned low, unsigned width) {
  return static_cast<int32_t>(word << (32 - low - width)) >> (32 - width);
}
constexpr uint32_t field_mask(unsigned low, unsigned width) { return ((1U << width) - 1) << low; }
constexpr uint32_t with_field(uint32_t word, unsigned low, unsigned width, uint64_t value) {
  const uint32_t mask = field_mask(low, width);
  return (word & ~mask) | (static_cast<uint32_t>(value << low) & mask);
}

}  // namespace perfsift::arch
