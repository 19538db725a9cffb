#pragma once

// perfsift record --wall and --sharing. Any other record is perf's alone.

#include <span>
#include <string>
#include <vector>

#include "command.h"

namespace perfsift::cmd {

// For help alone: perf parses the command line.
Manual record_manual();

// `words` start with "record". It replaces --wall or --sharing by the options of perf's that this user is
// allowed to use, and prints the new line on standard error. Without either, nothing changes.
std::vector<std::string> expand_record_options(std::span<const std::string> words);

}  // namespace perfsift::cmd
