#include "typeinfo/rust_spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace perfsift::typeinfo {
namespace {

bool is_in_path(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == ':';
}

// The standard library exports nearly all of its types from its first level of modules.
std::string public_path(std::string_view path, std::string_view owner) {
  if (path == owner) return "Self";
  const std::string_view crate = owner.substr(0, owner.find("::"));
  const std::vector<std::string_view> parts = split(path, ':');
  if (parts.size() < 2) return std::string(path);
  if (parts[0] == crate) return fmt::format("crate{}", path.substr(crate.size()));
  if (!is_standard_crate(parts[0]) || parts.size() < 3) return std::string(path);
  constexpr std::string_view prelude[] = {"Box",    "Fn",   "FnMut",  "FnOnce", "Option",
                                          "Result", "Send", "String", "Sync",   "Vec"};
  if (std::ranges::count(prelude, parts.back()) != 0) return std::string(parts.back());
  const bool is_deeper = parts.size() > 3 && (parts[2] == "atomic" || parts[2] == "mpsc");
  return is_deeper ? fmt::format("std::{}::{}::{}", parts[1], parts[2], parts.back())
                   : fmt::format("std::{}::{}", parts[1], parts.back());
}

// Where the bracket closes that is open at `start`.
size_t end_of_list(std::string_view text, size_t start) {
  int depth = 1;
  for (size_t at = start; at < text.size(); ++at) {
    if (text[at] == '<' || text[at] == '(') ++depth;
    if (((text[at] == '>' && text[at - 1] != '-') || text[at] == ')') && --depth == 0) return at;
  }
  return std::string_view::npos;
}

// The compiler writes "Fn<(u8), Output=u8>", which only it may.
void spell_closure_traits(std::string& text) {
  constexpr std::string_view output = ", Output=";
  for (const std::string_view trait : {"dyn Fn<(", "dyn FnMut<(", "dyn FnOnce<("}) {
    for (size_t at = 0; (at = text.find(trait, at)) != std::string::npos;) {
      const size_t open = (at += trait.size()) - 2;
      const size_t after_parameters = end_of_list(text, at) + 1;
      const size_t close = end_of_list(text, open + 1);
      if (close == std::string::npos || after_parameters == 0) return;
      text.erase(close, 1);
      if (text.compare(after_parameters, output.size(), output) == 0)
        text.replace(after_parameters, output.size(), " -> ");
      text.erase(open, 1);
      --at;
    }
  }
}

}  // namespace

std::string rust_identifier(std::string_view name) {
  constexpr std::string_view keywords[] = {
      "abstract", "as",     "async",   "await",  "become",  "box",      "break", "const",
      "continue", "do",     "dyn",     "else",   "enum",    "extern",   "false", "final",
      "fn",       "for",    "gen",     "if",     "impl",    "in",       "let",   "loop",
      "macro",    "match",  "mod",     "move",   "mut",     "override", "priv",  "pub",
      "ref",      "return", "static",  "struct", "trait",   "true",     "try",   "type",
      "typeof",   "unsafe", "unsized", "use",    "virtual", "where",    "while", "yield"};
  const bool is_keyword = std::ranges::count(keywords, name) > 0;
  return fmt::format("{}{}", is_keyword ? "r#" : "", name);
}

bool is_standard_crate(std::string_view crate) {
  return crate == "std" || crate == "core" || crate == "alloc" || crate == "hashbrown";
}

std::string rust_source_name(std::string_view name, std::string_view owner) {
  std::string text;
  while (!name.empty()) {
    const auto length = static_cast<size_t>(std::ranges::find_if_not(name, is_in_path) - name.begin());
    const std::string_view token = name.substr(0, std::max<size_t>(length, 1));
    name.remove_prefix(token.size());
    const bool is_default = token == "alloc::alloc::Global" || token == "std::hash::random::RandomState";
    if (is_default && text.ends_with(", "))
      text.resize(text.size() - 2);
    else
      text += public_path(token, owner);
  }
  spell_closure_traits(text);
  return text;
}

}  // namespace perfsift::typeinfo
