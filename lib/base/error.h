#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>

namespace perfsift {

// The one exception for bad input or a failed system call. Its text names the file and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// Runs `step`, whose Error then starts with `context` and a colon.
auto in_context(std::string_view context, const auto& step) {
  try {
    return step();
  } catch (const Error& error) {
    fail("{}: {}", context, error.what());
  }
}

// Throws "PATH: text of errno".
[[noreturn]] void fail_with_errno(std::string_view path);

}  // namespace perfsift
