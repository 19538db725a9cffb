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

}  // namespace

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
  return text;
}

}  // namespace perfsift::typeinfo
