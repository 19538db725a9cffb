#include "symbols/demangle_others.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/text.h"
#include "symbols/libiberty.h"

namespace perfsift::symbols {
namespace {

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::optional<std::string> call_libiberty(char* (*demangler)(const char*, int), std::string_view name) {
  const std::unique_ptr<char, decltype(&std::free)> text(demangler(std::string(name).c_str(), DMGL_PARAMS),
                                                         std::free);
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

// A back reference is Q and a distance in base 26, whose last digit is in lower case. It repeats a type,
// which may hold back references itself, so the text can double with each, and libiberty has no way to stop.
// This assumes the worst: that each repeats all that lies between its target and itself.
bool may_expand_too_far(std::string_view name) {
  constexpr uint64_t longest = 16 << 20;
  std::vector<uint64_t> length_before(name.size() + 1);
  for (size_t at = 0; at < name.size(); ++at) {
    length_before[at + 1] = length_before[at] + 1;
    if (name[at] != 'Q') continue;
    size_t distance = 0;
    size_t digit = at + 1;
    for (; digit < name.size() && is_upper(name[digit]) && distance <= at; ++digit)
      distance = distance * 26 + static_cast<size_t>(name[digit] - 'A');
    if (digit == name.size() || name[digit] < 'a' || name[digit] > 'z') continue;
    distance = distance * 26 + static_cast<size_t>(name[digit] - 'a');
    if (distance > at || is_digit(name[at - distance])) continue;  // an identifier holds no references
    length_before[at + 1] += length_before[at] - length_before[at - distance];
    if (length_before[at + 1] > longest) return true;
  }
  return false;
}

// Takes a class such as "Ljava/lang/String;" off the front of `rest`.
bool append_jvm_class(std::string_view& rest, std::string& text) {
  const size_t end = rest.find_first_of("; (");
  if (!rest.starts_with('L') || end == std::string_view::npos || end < 2 || rest[end] != ';') return false;
  std::ranges::replace_copy(rest.substr(1, end - 1), std::back_inserter(text), '/', '.');
  rest.remove_prefix(end + 1);
  return true;
}

bool append_jvm_type(std::string_view& rest, std::string& text) {
  constexpr std::string_view letters = "BCDFIJSVZ";
  constexpr std::string_view primitives[] = {"byte", "char",  "double", "float",  "int",
                                             "long", "short", "void",   "boolean"};
  const size_t dimensions = rest.find_first_not_of('[');
  if (dimensions == std::string_view::npos) return false;
  rest.remove_prefix(dimensions);
  if (const size_t primitive = letters.find(rest[0]); primitive != std::string_view::npos) {
    text += primitives[primitive];
    rest.remove_prefix(1);
  } else if (!append_jvm_class(rest, text)) {
    return false;
  }
  for (size_t count = 0; count < dimensions; ++count) text += "[]";
  return true;
}

}  // namespace

std::optional<std::string> demangle_d(std::string_view name) {
  if (!name.starts_with("_D") || may_expand_too_far(name)) return std::nullopt;
  const size_t suffix = std::min(name.find('.'), name.size());  // such as ".cold"
  std::optional<std::string> text = call_libiberty(dlang_demangle, name.substr(0, suffix));
  if (text) *text += name.substr(suffix);
  return text;
}

std::optional<std::string> demangle_ocaml(std::string_view name) {
  if (!name.starts_with("caml") || name.size() < 5 || !is_upper(name[4])) return std::nullopt;
  name.remove_prefix(4);
  // A module's name ends in "__", or since OCaml 5.1 in "." or "$". Later, "$" and two digits are a
  // character.
  const size_t end_of_module = std::min(name.find("__"), name.find_first_of(".$"));
  if (end_of_module == std::string_view::npos) return std::nullopt;
  std::string text;
  for (size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = name.substr(at);
    const auto escaped = rest[0] == '$' && rest.size() > 2 && is_digit(rest[1])
                             ? parse_integer<uint8_t>(rest.substr(1, 2), 16)
                             : std::nullopt;
    if (escaped) {
      text += static_cast<char>(*escaped);
      at += 2;
    } else if (rest.starts_with("__") || rest[0] == '$') {
      text += '.';
      at += rest[0] == '_' ? 1 : 0;
    } else {
      text += rest[0];
    }
  }
  return text;
}

std::optional<std::string> demangle_ada(std::string_view name) {
  const auto is_in_library = [name](std::string_view root) {
    return name.starts_with(root) && name.find("__", root.size()) != std::string_view::npos;
  };
  if (!name.starts_with("_ada_") && !is_in_library("ada__") && !is_in_library("gnat__") &&
      !is_in_library("system__") && !is_in_library("interfaces__"))
    return std::nullopt;
  std::optional<std::string> text = call_libiberty(ada_demangle, name);
  if (!text || text->starts_with('<')) return std::nullopt;
  // libiberty drops the number that tells overloads apart.
  if (const size_t number = name.rfind("__");
      number != std::string_view::npos && parse_integer<unsigned>(name.substr(number + 2)))
    *text += name.substr(number);
  return text;
}

std::optional<std::string> demangle_jvm(std::string_view name) {
  std::string text;
  if (!name.starts_with('L') || !append_jvm_class(name, text)) return std::nullopt;
  if (name.starts_with("::") || name.starts_with('.')) name.remove_prefix(name[0] == '.' ? 1 : 2);
  const size_t open = name.find('(');
  if (open == std::string_view::npos) return std::nullopt;
  text.append(".").append(name.substr(0, open + 1));
  for (name.remove_prefix(open + 1); !name.starts_with(')');) {
    if (!text.ends_with('(')) text += ", ";
    if (!append_jvm_type(name, text)) return std::nullopt;
  }
  name.remove_prefix(1);
  std::string returned;
  if (!append_jvm_type(name, returned) || !name.empty()) return std::nullopt;
  return text + ')';
}

}  // namespace perfsift::symbols
