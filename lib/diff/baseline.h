#pragma once

// Reads what `report --format json` wrote. docs/report-json.md has the format.

#include "diff/run.h"

namespace perfsift::diff {

// The contents of `path` if they start as JSON does; nothing for what may be a recording. It takes no byte
// from a pipe that holds a recording. "-" is standard input. Throws Error if the file cannot be read.
std::optional<std::string> read_if_baseline(const std::string& path);

// Throws Error, naming `name`, if the text is damaged, of another version, or only part of a report.
// Without `wants_stacks` the result has no stacks, nor the rows that only they have.
Run parse_baseline(std::string_view text, std::string name, bool wants_stacks);

// `text` as it comes back from a baseline, which cannot hold bytes that are not UTF-8.
std::string as_saved(std::string_view text);

}  // namespace perfsift::diff
