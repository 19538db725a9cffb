#pragma once

#include <ranges>
#include <string>

#include "base/escape.h"
#include "base/format.h"

namespace perfsift::exports {

inline std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

// "[a,b]", with `text_of` giving each item as a number, a bool or JSON text.
template <std::ranges::range Items, class TextOf>
std::string json_array(const Items& items, const TextOf& text_of) {
  std::string out = "[";
  for (const auto& item : items) append_format(out, "{},", text_of(item));
  if (out.size() > 1) out.pop_back();
  out += ']';
  return out;
}

}  // namespace perfsift::exports
