#pragma once

// What runs must have in common before their rows are matched. Both throw an Error that says what they lack.

#include "diff/options.h"
#include "diff/run.h"

namespace perfsift::diff {

// Each run has what the options ask about, and was read as the others were.
void check_are_comparable(std::span<const Run> runs, const Options& options, bool has_stacks);

// For each event, its part of each run. A recording may have one event twice: the second meets the second.
std::vector<std::vector<RunEvent*>> pair_events(std::span<Run> runs, const Options& options);

}  // namespace perfsift::diff
