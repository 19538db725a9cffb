#pragma once

#include <fmt/format.h>

#include <string>

namespace perfsift {

// Quicker than formatting into the string itself, which fills its spare room with zeros first.
template <class... Args>
void append_format(std::string& out, fmt::format_string<Args...> format, Args&&... args) {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), format, std::forward<Args>(args)...);
  out.append(text.data(), text.size());
}

}  // namespace perfsift
