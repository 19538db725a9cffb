#include <cctype>

#include "symbols/names.h"

namespace perfsift::symbols {
namespace {

bool is_identifier_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// The length of the text at `at` whose brackets open and close nothing; 0 if there is none.
size_t false_brackets_length(std::string_view name, size_t at) {
  const std::string_view rest = name.substr(at);
  for (const std::string_view whole : {"(anonymous namespace)", "->", "()", "</"})
    if (rest.starts_with(whole)) return whole.size();
  constexpr std::string_view keyword = "operator";
  if (!rest.starts_with(keyword) || (at > 0 && is_identifier_character(name[at - 1]))) return 0;
  for (const std::string_view sign : {"<=>", "<<", ">>", "<", ">"})
    if (rest.substr(keyword.size()).starts_with(sign)) return keyword.size() + sign.size();
  return 0;
}

// Past the bracket that closes the one at `open`; npos if none does. Inside parentheses, angle brackets may
// be comparisons and do not count.
size_t past_closing_bracket(std::string_view name, size_t open) {
  int parentheses = 0;
  int angles = 0;
  for (size_t at = open; at < name.size();) {
    if (const size_t length = false_brackets_length(name, at)) {
      at += length;
      continue;
    }
    const char c = name[at++];
    parentheses += (c == '(') - (c == ')');
    if (parentheses == 0) angles += (c == '<') - (c == '>');
    if (parentheses == 0 && angles == 0) return at;
  }
  return std::string_view::npos;
}

// Rust's <T as Trait>::f, <T>::f and a::<impl Trait for T>::f hold the type's name in the brackets.
bool opens_rust_self_type(std::string_view name, size_t at) {
  return name[at] == '<' && (at == 0 || name[at - 1] == '<' || name.substr(at).starts_with("<impl "));
}

}  // namespace

std::string shorten(std::string_view name) {
  std::string text;
  for (size_t at = 0; at < name.size();) {
    const size_t literal = false_brackets_length(name, at);
    if (literal != 0 || (name[at] != '<' && name[at] != '(') || opens_rust_self_type(name, at)) {
      const std::string_view kept = name.substr(at, std::max<size_t>(literal, 1));
      text += kept;
      at += kept.size();
      continue;
    }
    const size_t end = past_closing_bracket(name, at);
    if (end == std::string_view::npos) return text.append(name.substr(at));
    text += end == at + 2 ? name.substr(at, 2) : name[at] == '<' ? "<…>" : "(…)";
    at = end;
  }
  return text;
}

}  // namespace perfsift::symbols
