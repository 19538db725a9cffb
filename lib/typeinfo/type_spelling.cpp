#include "typeinfo/type_spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace perfsift::typeinfo {
namespace {

bool is_numeral(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_word(char letter) {
  return is_numeral(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         letter == '_';
}

// A word, a quoted character, or else one letter.
std::string_view first_token(std::string_view text) {
  constexpr std::string_view anonymous = "(anonymous namespace)";
  if (text.starts_with(anonymous)) return anonymous;
  if (const size_t end = text.starts_with('\'') ? text.find('\'', 2) : 0; end != 0 && end < 8)
    return text.substr(0, end + 1);
  const auto length = static_cast<size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin());
  return text.substr(0, std::max<size_t>(length, 1));
}

// Takes the words of an integer type off `text`, in whatever order they are. Empty if there are none.
std::string take_integer_type(std::string_view& text) {
  std::string sign;
  std::string width;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = first_token(rest);
    if (word == "unsigned")
      sign = "unsigned ";
    else if (word == "long" || word == "short" || word == "char" || word == "__int128")
      width = width == "long" ? "long " + std::string(word) : std::string(word);
    else if (word != "int")
      break;
    else if (width.empty())
      width = word;
    text = rest = rest.substr(word.size());
    if (rest.starts_with(' ')) rest.remove_prefix(1);
  }
  return sign + (width.empty() && !sign.empty() ? "int" : width);
}

// clang writes (short)3 where gcc writes 3.
bool skip_integer_cast(std::string_view& text) {
  if (!text.starts_with('(')) return false;
  std::string_view rest = text.substr(1);
  if (take_integer_type(rest).empty() || rest.size() < 2 || rest[0] != ')' ||
      (!is_numeral(rest[1]) && rest[1] != '-'))
    return false;
  text = rest.substr(1);
  return true;
}

// One template argument or parameter, as far as it is written.
struct SpeltArgument {
  size_t start = 0;
  bool has_declarator = false;  // after which a qualifier is no longer that of the first type
};

void add_qualifier(std::string& out, SpeltArgument argument, std::string_view qualifier) {
  constexpr std::string_view first = "const ";
  if (argument.has_declarator) {
    out.append(out.ends_with(' ') ? "" : " ").append(qualifier);
    return;
  }
  if (out.size() > argument.start && out.ends_with(' ') && !out.ends_with(first) &&
      !out.ends_with("volatile "))
    out.pop_back();
  const bool is_second = std::string_view(out).substr(argument.start).starts_with(first);
  out.insert(argument.start + (is_second ? first.size() : 0), std::string(qualifier) + ' ');
}

// Whether the last argument of this template is the one that it would get anyway.
bool ends_in_default(std::string_view name, const std::vector<std::string>& arguments) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return name.starts_with("std::") && std::ranges::count(names, name.substr(5)) != 0;
  };
  const auto is = [&](std::string_view helper) {
    return arguments.back() == fmt::format("std::{}<{}>", helper, arguments[0]);
  };
  const bool is_map = is_among({"map", "multimap", "unordered_map", "unordered_multimap"});
  if (arguments.size() <= (is_map ? 2 : 1)) return false;
  if (is_among({"unique_ptr"})) return is("default_delete");
  if (is_among({"queue", "stack"})) return is("deque");
  if (is_among({"vector", "deque", "list", "forward_list"})) return is("allocator");
  if (is_among({"basic_string", "basic_string_view"})) return is("allocator") || is("char_traits");
  if (!is_map && !is_among({"set", "multiset", "unordered_set", "unordered_multiset"})) return false;
  return arguments.back().starts_with("std::allocator<") ||
         (name.starts_with("std::unordered") ? is("hash") || is("equal_to") : is("less"));
}

}  // namespace

std::string_view without_keyword(std::string_view name) {
  for (const std::string_view keyword : {"struct ", "class ", "union ", "enum "})
    if (name.starts_with(keyword)) return name.substr(keyword.size());
  return name;
}

std::string without_default_arguments(std::string_view name) {
  // The lists that are open, the innermost last. The first stands for the whole name.
  std::vector<std::vector<std::string>> lists{{""}};
  size_t parentheses = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const char letter = name[at];
    if (letter == '\'') return std::string(name);
    if (letter == '(') ++parentheses;
    if (letter == ')' && parentheses > 0) --parentheses;
    if (parentheses == 0 && letter == '<') {
      lists.push_back({""});
    } else if (parentheses == 0 && lists.size() > 1 && name.substr(at).starts_with(", ")) {
      lists.back().emplace_back();
      ++at;
    } else if (parentheses == 0 && lists.size() > 1 && letter == '>') {
      std::vector<std::string> arguments = std::move(lists.back());
      lists.pop_back();
      std::string& text = lists.back().back();
      const std::string own = text.substr(text.rfind(' ') + 1);
      while (ends_in_default(own, arguments)) arguments.pop_back();
      if ((own == "std::basic_string" || own == "std::basic_string_view") &&
          arguments == std::vector<std::string>{"char"})
        text.erase(text.rfind("basic_"), 6);
      else
        text += fmt::format("<{}>", fmt::join(arguments, ", "));
    } else {
      lists.back().back() += letter;
    }
  }
  return lists.size() == 1 ? lists[0][0] : std::string(name);
}

std::string usual_spelling(std::string_view name) {
  std::string out;
  std::vector<SpeltArgument> open(1);
  while (!name.empty()) {
    if (skip_integer_cast(name)) continue;
    if (const std::string integer = take_integer_type(name); !integer.empty()) {
      out += integer;
      continue;
    }
    std::string_view token = first_token(name);
    name.remove_prefix(token.size());
    if (token == "const" || token == "volatile") {
      add_qualifier(out, open.back(), token);
      continue;
    }
    if (token == " ") {
      const bool is_idle = out.ends_with(' ') || name.empty() ||
                           std::string_view("*&[(>").find(first_token(name)) != std::string_view::npos;
      if (is_idle) continue;
    }
    if (is_numeral(token[0])) token = token.substr(0, token.find_last_not_of("uUlL") + 1);
    out += token == "," ? ", " : token;
    if (token == "*" || token == "&" || token == "(") open.back().has_declarator = true;
    if (token == "<" || token == "(") open.push_back({out.size()});
    if (token == ",") open.back() = {out.size()};
    if ((token == ">" || token == ")") && open.size() > 1) open.pop_back();
  }
  return out;
}

}  // namespace perfsift::typeinfo
