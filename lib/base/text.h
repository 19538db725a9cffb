#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfsift {

std::string_view trim(std::string_view text);
// The pieces between separators, trimmed; empty pieces are dropped.
std::vector<std::string_view> split(std::string_view text, char separator);
// Whether `word` is one of those that blanks part in `list`.
bool lists_word(std::string_view list, std::string_view word);
// Takes the first line off `text` and returns it without its LF or CRLF.
std::string_view take_line(std::string_view& text);
// Throws an Error that names `path` if the lines of `text` end in CR alone, and so read as one.
void refuse_bare_carriage_returns(std::string_view text, std::string_view path);

// Editors on Windows start UTF-8 files with one.
std::string_view without_byte_order_mark(std::string_view text);
// The words of `text` in lines of at most `width` bytes, or of one word.
std::vector<std::string> wrap(std::string_view text, size_t width);

std::string_view base_name(std::string_view path);
// The rest: with its last slash, or empty.
std::string folder_of(std::string_view path);

// The number, if it is all of `text`.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// 0 to 100, with or without "%". Throws an Error that names `option` for anything else.
double parse_percent(std::string_view option, std::string_view typed);
// "4K", "2M"; "N/A" for 0.
std::string page_size_text(uint64_t size);

// "1 sample", "2 samples".
std::string counted(uint64_t count, std::string_view noun);
// "12.34%", rounded as printf would.
std::string percent_text(double percent);
// "1.500 s", "12.345 ms", "980 ns".
std::string duration_text(uint64_t nanoseconds);

}  // namespace perfsift
