#pragma once

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <string>

namespace perfsift {

// Quicker than formatting into the string itself, which fills its spare room with zeros first.
template <class... Args>
void append_format(std::string& out, fmt::format_string<Args...> format, Args&&... args) {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), format, std::forward<Args>(args)...);
  out.append(text.data(), text.size());
}

// Lower-case digits, after blanks up to `width`.
inline void append_hex(std::string& out, uint64_t number, size_t width = 0) {
  std::array<char, 16> digits;
  const auto size =
      static_cast<size_t>(std::to_chars(digits.begin(), digits.end(), number, 16).ptr - digits.data());
  if (size < width) out.append(width - size, ' ');
  out.append(digits.data(), size);
}

}  // namespace perfsift
