#include "pager/shell_quoting.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/escape.h"

namespace perfsift::pager {
namespace {

bool is_plain_in_shell(char letter) {
  return (letter > 0 && std::isalnum(letter) != 0) ||
         std::string_view("%+,-./:=@_").find(letter) != std::string_view::npos;
}

}  // namespace

std::string quoted_for_shell(std::string_view word) {
  if (!word.empty() && std::ranges::all_of(word, is_plain_in_shell)) return std::string(word);
  const bool is_printable = printable(word) == word;
  std::string text = is_printable ? "'" : "$'";
  for (const char letter : word) {
    if (!is_printable && !is_plain_in_shell(letter)) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
    } else {
      text += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
  }
  return text + "'";
}

}  // namespace perfsift::pager
