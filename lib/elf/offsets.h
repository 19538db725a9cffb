#pragma once

// Offsets come from files, so these give nothing for one that lies outside the bytes.

#include "base/bytes.h"

namespace perfsift::elf {

inline Bytes from_offset(Bytes bytes, uint64_t offset) {
  return offset < bytes.size() ? bytes.subspan(offset) : Bytes();
}

inline std::string_view string_at(Bytes table, uint64_t offset) {
  return before_nul(from_offset(table, offset));
}

// Unchecked, as load() is. `size` is 4 or 8.
inline uint64_t load_word(const uint8_t* from, unsigned size, std::endian order) {
  return size == 8 ? load<uint64_t>(from, order) : load<uint32_t>(from, order);
}

// The same from a reader, which checks.
inline uint64_t read_word(ByteReader& reader, unsigned size) {
  return size == 8 ? reader.u64() : reader.u32();
}

}  // namespace perfsift::elf
