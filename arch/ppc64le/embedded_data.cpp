#include "arch/ppc64le/embedded_data.h"

#include <algorithm>
#include <array>

#include "arch/bit_fields.h"

namespace perfsift::arch::ppc64le {

// After the zero word come 8 bytes of flags, and then the fields that they announce. Padding is zeros too,
// and code may follow that, so the flags must be such as compilers and libraries write.
size_t traceback_size(Bytes code) {
  constexpr size_t fixed_size = 12;
  constexpr uint8_t assembly_language = 12;
  if (code.size() < fixed_size || (word_at(&code[4]) == 0 && word_at(&code[8]) == 0)) return 4;
  std::array<uint8_t, 8> flags;
  std::ranges::copy(code.subspan(4, flags.size()), flags.begin());
  // glibc's assembly has them as one number, and so backwards.
  if (word_at(flags.data()) == 0 && flags[6] == assembly_language && flags[7] == 0)
    std::ranges::reverse(flags);

  const bool has_offset = (flags[2] & 0x20) != 0;
  const bool has_name = (flags[3] & 0x40) != 0;
  const bool has_alloca = (flags[3] & 0x20) != 0;
  const bool has_parameters = flags[6] != 0 || flags[7] != 0;
  const bool is_usual = flags[0] == 0 && flags[1] <= 16 && (flags[2] & 0xd8) == 0 && (flags[3] & 0x9c) == 0;
  if (!is_usual || (!has_offset && (has_name || has_parameters))) return 4;
  size_t size = fixed_size + (flags[6] != 0 || flags[7] > 1 ? 4 : 0) + (has_offset ? 4 : 0);
  if (has_name && size + 2 <= code.size()) size += 2 + load<uint16_t>(&code[size], std::endian::little);
  if (has_offset && has_alloca) ++size;
  return size <= code.size() ? (size + 3) / 4 * 4 : fixed_size;
}

// Each entry is the distance from the table to a case. As an instruction, a short distance forwards is
// illegal, and one backwards is rare floating-point arithmetic.
size_t jump_table_size(Bytes function, size_t offset) {
  constexpr int64_t farthest = 1 << 20;
  size_t end = offset;
  for (; end + 4 <= function.size(); end += 4) {
    const int64_t distance = static_cast<int32_t>(word_at(&function[end]));
    const bool is_in_function = offset + static_cast<uint64_t>(distance) <= function.size();
    if (distance == 0 || distance % 4 != 0 || std::abs(distance) >= farthest || !is_in_function) break;
  }
  return end - offset;
}

}  // namespace perfsift::arch::ppc64le
