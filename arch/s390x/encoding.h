#pragma once

#include <cstddef>
#include <cstdint>

namespace perfsift::arch::s390x {

// The top two bits of the first byte give the length.
constexpr size_t length_of(uint8_t first_byte) { return first_byte < 0x40 ? 2 : first_byte < 0xc0 ? 4 : 6; }

}  // namespace perfsift::arch::s390x
