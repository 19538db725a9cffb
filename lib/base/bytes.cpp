#include "base/bytes.h"

#include "base/error.h"

namespace perfsift {

std::string to_hex(Bytes bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {digits[byte >> 4], digits[byte & 15]};
  return text;
}

uint64_t ByteReader::uleb128() {
  uint64_t value = 0;
  for (size_t shift = 0;; shift += 7) {
    const uint8_t byte = u8();
    if (shift < 64) value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
}

int64_t ByteReader::sleb128() {
  const size_t start = position_;
  const uint64_t value = uleb128();
  const size_t bits = 7 * (position_ - start);
  const size_t unused = bits < 64 ? 64 - bits : 0;
  return static_cast<int64_t>(value << unused) >> unused;
}

std::string_view ByteReader::c_string() {
  const std::string_view text = before_nul(bytes_.subspan(position_));
  skip(text.size() + 1);
  return text;
}

void ByteReader::fail_short() const {
  fail("{} is cut short at byte {} of {}", what_, position_, bytes_.size());
}

}  // namespace perfsift
