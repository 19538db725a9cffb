#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"

namespace perfsift {

std::string_view trim(std::string_view text) {
  // find_first_not_of would call memchr for each letter.
  const auto is_blank = [](char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
  };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (const auto piece = trim(text.substr(start, end - start)); !piece.empty()) pieces.push_back(piece);
    start = end + 1;
  }
  return pieces;
}

bool lists_word(std::string_view list, std::string_view word) {
  return std::ranges::count(split(list, ' '), word) > 0;
}

std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

void refuse_bare_carriage_returns(std::string_view text, std::string_view path) {
  if (trim(take_line(text)).find('\r') != std::string_view::npos)
    fail("{}: its lines end in a bare carriage return", path);
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::vector<std::string> wrap(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  for (const std::string_view word : split(text, ' ')) {
    if (lines.empty() || lines.back().size() + 1 + word.size() > width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string folder_of(std::string_view path) { return std::string(path.substr(0, path.rfind('/') + 1)); }

double parse_percent(std::string_view option, std::string_view typed) {
  const std::string_view digits = typed.substr(0, typed.size() - (typed.ends_with('%') ? 1 : 0));
  double value = -1;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const bool is_in_range = value >= 0 && value <= 100;
  if (end != digits.data() + digits.size() || !is_in_range)
    fail("{}: '{}' is not a percentage from 0 to 100", option, typed);
  return value;
}

std::string page_size_text(uint64_t size) {
  if (size == 0) return "N/A";
  size_t unit = 0;
  for (; size >= 1024 && unit < 3; ++unit) size /= 1024;
  return fmt::format("{}{}", size, "BKMG"[unit]);
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string duration_text(uint64_t nanoseconds) {
  if (nanoseconds < 1000) return fmt::format("{} ns", nanoseconds);
  constexpr std::string_view units[] = {"us", "ms", "s"};
  double amount = static_cast<double>(nanoseconds) / 1000;
  size_t unit = 0;
  for (; amount >= 999.9995 && unit + 1 < std::size(units); ++unit) amount /= 1000;
  return fmt::format("{:.3f} {}", amount, units[unit]);
}

std::string percent_text(double percent) {
  std::string text;
  append_fixed(text, percent, 2);
  return text += '%';
}

}  // namespace perfsift
