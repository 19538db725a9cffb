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

}  // namespace perfsift::elf
