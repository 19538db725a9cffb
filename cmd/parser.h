#pragma once

#include <span>

#include "command.h"

namespace perfsift::cmd {

// Calls the options' setters, unless the arguments ask for help: then it returns false. As in perf, the
// start of a long option stands for the whole. Throws Error for what it cannot understand, and
// OnlyPerfHas for what the manual says that it lacks.
bool parse_arguments(const Manual& manual, std::span<const std::string> arguments);

// Calls the setters of the options before the first other word, and returns all words from that one on.
std::vector<std::string> parse_up_to_command(std::span<const Option> options,
                                             std::span<const std::string> arguments);

// Calls the setters of these options wherever they stand, and returns all other words.
std::vector<std::string> parse_known(std::span<const Option> options, std::span<const std::string> arguments);

// "-i" and "--input"; for a negatable option, the --no- forms too.
std::vector<std::string> spellings_of(const Option& option);

}  // namespace perfsift::cmd
