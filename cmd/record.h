#pragma once

// perfsift record --wall and --sharing. Any other record is perf's alone.

#include <span>
#include <string>
#include <vector>

namespace perfsift::cmd {

// `words` start with "record". If they have one of those, it returns them with the options for it that perf
// is allowed to use here, and says so on standard error.
std::vector<std::string> expand_record_options(std::span<const std::string> words);

}  // namespace perfsift::cmd
