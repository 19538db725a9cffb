#pragma once

// Handing a command line to the real perf.

#include <optional>
#include <span>
#include <string>

namespace perfsift::cmd {

// The first perf on the PATH that is not this program, nor a wrapper that has led back to it with `words`.
std::optional<std::string> find_real_perf(std::span<const std::string> words);

// Replaces this process with that perf. Throws Error, which names `command`, if it cannot.
[[noreturn]] void become_perf(std::span<const std::string> words, std::string_view command);

// The same for a command that perfsift has, after a line on standard error that starts with `lack`.
[[noreturn]] void fall_back_on_perf(std::span<const std::string> words, std::string_view lack);

}  // namespace perfsift::cmd
