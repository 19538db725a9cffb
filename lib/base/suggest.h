#pragma once

#include <span>
#include <string>
#include <vector>

namespace perfsift {

// The few of `valid` that are most like `typed`, best first.
std::vector<std::string> nearest_names(std::string_view typed, std::span<const std::string> valid);
// Throws "unknown WHAT 'typed'", with the nearest valid names, or all of them when none is near.
[[noreturn]] void fail_unknown(std::string_view what, std::string_view typed,
                               std::span<const std::string> valid);

}  // namespace perfsift
