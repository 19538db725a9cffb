#pragma once

// perf's other ways to ask for a report: mem report, and script report with flamegraph or gecko.

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace perfsift::cmd {

// The command line of report that does the same, if `words` are one of those. They start with the command.
// Throws OnlyPerfHas if only perf can do what they ask.
std::optional<std::vector<std::string>> as_report(std::span<const std::string> words);

// For a word after script that is no option. Throws OnlyPerfHas, or Error if it is a recording.
[[noreturn]] void refuse_script(const std::string& name);

}  // namespace perfsift::cmd
