#include "base/escape.h"

#include <fmt/format.h>
#include <cctype>

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <nlohmann/json.hpp>

#include "base/bytes.h"

namespace perfsift {
namespace {

// Eight bytes at a time: every byte of every report passes through here.
bool is_plain_ascii(std::string_view text) {
  constexpr uint64_t ones = 0x0101010101010101;
  uint64_t outside = 0;  // a top bit for a byte below 0x20, or from 0x7f up
  const auto check = [&](uint64_t word) { outside |= word | (word - 0x20 * ones) | (word + ones); };
  const uint8_t* bytes = bytes_of(text).data();
  const size_t size = text.size();
  // The last word overlaps the one before, which spares a loop whose length the CPU cannot predict.
  if (size >= 8) {
    for (size_t at = 0; at + 8 < size; at += 8) check(load<uint64_t>(bytes + at, std::endian::native));
    check(load<uint64_t>(bytes + size - 8, std::endian::native));
  } else if (size >= 4) {
    check(uint64_t{load<uint32_t>(bytes, std::endian::native)} << 32 |
          load<uint32_t>(bytes + size - 4, std::endian::native));
  } else if (size > 0) {
    check(0x20 * ones << 24 | uint64_t{bytes[0]} << 16 | uint64_t{bytes[size / 2]} << 8 | bytes[size - 1]);
  }
  return (outside & 0x80 * ones) == 0;
}

void quote_from(size_t start, std::string& text) {
  if (text.find('"', start) != std::string::npos) {
    const std::string plain = text.substr(start);
    text.resize(start);
    for (const char letter : plain) text.append(letter == '"' ? 2 : 1, letter);
  }
  text.insert(start, 1, '"') += '"';
}

struct Character {
  size_t size;
  int width;  // negative if it must not reach a terminal
};

Character first_character(std::string_view text) {
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous = uselocale(utf8);
  wchar_t code = 0;
  std::mbstate_t state{};
  const size_t size = std::mbrtowc(&code, text.data(), text.size(), &state);
  const Character character =
      size == 0 || size > text.size() ? Character{1, -1} : Character{size, wcwidth(code)};
  uselocale(previous);
  return character;
}

}  // namespace

void append_printable(std::string& out, std::string_view text) {
  if (is_plain_ascii(text)) [[likely]] {
    out += text;
    return;
  }
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.width >= 0) {
      out += text.substr(0, character.size);
    } else {
      for (const char byte : text.substr(0, character.size))
        out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(character.size);
  }
}

std::string printable(std::string_view text) {
  std::string out;
  append_printable(out, text);
  return out;
}

size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += std::max(character.width, 0);
    text.remove_prefix(character.size);
  }
  return width;
}

std::string_view clip_to_width(std::string_view text, size_t width) {
  if (is_plain_ascii(text)) return text.substr(0, width);
  size_t size = 0;
  for (size_t used = 0; size < text.size();) {
    const Character character = first_character(text.substr(size));
    used += std::max(character.width, 0);
    if (used > width) break;
    size += character.size;
  }
  return text.substr(0, size);
}

void append_json_string(std::string& out, std::string_view text) {
  if (is_plain_ascii(text) && text.find('"') == std::string_view::npos &&
      text.find('\\') == std::string_view::npos) [[likely]] {
    out.append(1, '"').append(text).append(1, '"');
    return;
  }
  // ASCII only, so that no C1 control reaches a terminal.
  out += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string in_quotes(std::string_view text) {
  std::string out(text);
  quote_from(0, out);
  return out;
}

void append_csv_field(std::string& out, std::string_view text) {
  const size_t start = out.size();
  append_printable(out, text);
  const size_t first = out.find_first_not_of(' ', start);
  if (out.size() > start + 1 && first != std::string::npos &&
      std::string_view("=+-@").find(out[first]) != std::string_view::npos)
    out.insert(start, 1, '\'');
  if (out.find(',', start) != std::string::npos || out.find('"', start) != std::string::npos)
    quote_from(start, out);
}

std::string quoted_for_shell(std::string_view word) {
  const auto is_plain = [](char letter) {
    return (letter > 0 && std::isalnum(letter) != 0) ||
           std::string_view("%+,-./:=@_").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  const bool is_printable = printable(word) == word;
  std::string text = is_printable ? "'" : "$'";
  for (const char letter : word) {
    if (!is_printable && !is_plain(letter)) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
    } else {
      text += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
  }
  return text + "'";
}

}  // namespace perfsift
