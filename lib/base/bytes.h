#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace perfsift {

using Bytes = std::span<const uint8_t>;

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
// The text before the first NUL, or all of it.
inline std::string_view before_nul(Bytes bytes) {
  const std::string_view text = as_text(bytes);
  return text.substr(0, text.find('\0'));
}
std::string to_hex(Bytes bytes);

// Unchecked and unaligned: the caller has made sure that sizeof(T) bytes are there.
template <class T>
T load(const uint8_t* from, std::endian order) {
  T value;
  std::memcpy(&value, from, sizeof value);
  if (order == std::endian::native) [[likely]]
    return value;
  if constexpr (sizeof value == 8) return static_cast<T>(__builtin_bswap64(value));
  if constexpr (sizeof value == 4) return static_cast<T>(__builtin_bswap32(value));
  if constexpr (sizeof value == 2) return static_cast<T>(__builtin_bswap16(value));
  return value;
}

template <class T>
void store(uint8_t* to, T value, std::endian order) {
  value = load<T>(reinterpret_cast<const uint8_t*>(&value), order);
  std::memcpy(to, &value, sizeof value);
}

// A cursor that throws Error instead of reading past the end. `what` names the data in that error and
// must outlive the reader.
class ByteReader {
 public:
  ByteReader(Bytes bytes, std::endian order, std::string_view what)
      : bytes_(bytes), order_(order), what_(what) {}

  std::endian order() const { return order_; }
  size_t position() const { return position_; }
  size_t remaining() const { return bytes_.size() - position_; }
  bool at_end() const { return remaining() == 0; }

  Bytes bytes(uint64_t size) {
    if (size > remaining()) [[unlikely]]
      fail_short();
    const Bytes taken = bytes_.subspan(position_, size);
    position_ += size;
    return taken;
  }
  Bytes array(uint64_t count, uint64_t element_size) {
    uint64_t size = 0;
    if (__builtin_mul_overflow(count, element_size, &size)) [[unlikely]]
      fail_short();
    return bytes(size);
  }
  Bytes rest() { return bytes(remaining()); }
  void skip(uint64_t size) { bytes(size); }
  void seek(uint64_t position) {
    position_ = 0;
    skip(position);
  }
  // A reader of the next `size` bytes alone.
  ByteReader section(uint64_t size) { return {bytes(size), order_, what_}; }

  template <class T>
  T read() {
    return load<T>(bytes(sizeof(T)).data(), order_);
  }
  uint8_t u8() { return read<uint8_t>(); }
  uint16_t u16() { return read<uint16_t>(); }
  uint32_t u32() { return read<uint32_t>(); }
  uint64_t u64() { return read<uint64_t>(); }
  uint64_t uleb128();
  int64_t sleb128();
  std::string_view c_string();

 private:
  [[noreturn]] void fail_short() const;

  Bytes bytes_;
  size_t position_ = 0;
  std::endian order_;
  std::string_view what_;
};

}  // namespace perfsift
