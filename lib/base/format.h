#pragma once

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <concepts>
#include <string>

namespace perfsift {

// Quicker than formatting into the string itself, which fills its spare room with zeros first.
template <class... Args>
void append_format(std::string& out, fmt::format_string<Args...> format, Args&&... args) {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), format, std::forward<Args>(args)...);
  out.append(text.data(), text.size());
}

template <std::integral Integer>
void append_decimal(std::string& out, Integer number) {
  const fmt::format_int digits(number);
  out.append(digits.data(), digits.size());
}

// With 1 to 6 decimals, rounded as printf would.
void append_fixed(std::string& out, double number, unsigned decimals);

// Lower-case digits, after blanks up to `width`.
inline void append_hex(std::string& out, uint64_t number, size_t width = 0) {
  std::array<char, 16> digits;
  const auto size =
      static_cast<size_t>(std::to_chars(digits.begin(), digits.end(), number, 16).ptr - digits.data());
  if (size < width) out.append(width - size, ' ');
  out.append(digits.data(), size);
}

}  // namespace perfsift
