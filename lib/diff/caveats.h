#pragma once

// What the reader of a comparison should know about the runs themselves.

#include <span>
#include <string>
#include <vector>

#include "diff/run.h"

namespace perfsift::diff {

// Adds notes on runs from different machines, on lost samples and on throttling.
void note_circumstances(std::span<const Run> runs, std::vector<std::string>& notes);

// The runs' own warnings. Runs of one program mostly lack the same things, so each is given once, for the
// first run that has it.
std::vector<std::string> warnings_of(std::span<const Run> runs);

}  // namespace perfsift::diff
