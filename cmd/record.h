#pragma once

// perfsift record --wall. Any other record is perf's alone.

#include <span>
#include <string>
#include <vector>

namespace perfsift::cmd {

// `words` start with "record". If they have --wall, it returns them with the options for it that perf is
// allowed to use here, and says so on standard error.
std::vector<std::string> expand_wall_option(std::span<const std::string> words);

}  // namespace perfsift::cmd
