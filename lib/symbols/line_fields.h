#pragma once

// The fields of a line of kallsyms or of a JIT map. Both run to 100,000 lines and more.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace perfsift::symbols {

constexpr bool is_field_separator(char c) { return c == ' ' || c == '\t'; }

constexpr void skip_field_separators(std::string_view& line) {
  while (!line.empty() && is_field_separator(line.front())) line.remove_prefix(1);
}

// Takes a hex number, with or without 0x, and the separators around it. One must follow.
inline std::optional<uint64_t> take_hex_field(std::string_view& line) {
  static constexpr auto digit_values = [] {
    std::array<uint8_t, 256> values{};
    values.fill(UINT8_MAX);
    for (uint8_t value = 0; value < 16; ++value)
      values["0123456789abcdef"[value]] = values["0123456789ABCDEF"[value]] = value;
    return values;
  }();
  skip_field_separators(line);
  if (line.size() > 1 && line[0] == '0' && (line[1] == 'x' || line[1] == 'X')) line.remove_prefix(2);
  uint64_t number = 0;
  size_t length = 0;
  for (; length < line.size() && digit_values[static_cast<uint8_t>(line[length])] < 16; ++length)
    number = number << 4 | digit_values[static_cast<uint8_t>(line[length])];
  if (length == 0 || length > 16 || length == line.size() || !is_field_separator(line[length]))
    return std::nullopt;
  line.remove_prefix(length);
  skip_field_separators(line);
  return number;
}

}  // namespace perfsift::symbols
