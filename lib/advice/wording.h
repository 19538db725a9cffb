#pragma once

#include <span>
#include <string>

namespace perfsift::advice {

// "a", "a and b", "a, b and c"; a long list ends in "and 7 more".
std::string listed(std::span<const std::string> names);

}  // namespace perfsift::advice
