#include "isa/instruction.h"

#include <array>
#include <charconv>

namespace perfsift::isa {

void append_hex(std::string& out, uint64_t value) {
  std::array<char, 16> digits;
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr;
  out.append(digits.data(), end - digits.data());
}

}  // namespace perfsift::isa
