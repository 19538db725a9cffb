#pragma once

#include "diff/options.h"
#include "diff/run.h"

namespace perfsift::diff {

// Whether the filters choose samples by their names or callers, and so leave out those that lack them.
bool selects_by_code(const Options& options);

// The part of the event's samples that may belong to other rows than they are in, or that the filters may
// have left out wrongly, from 0 to 1. Older baselines do not say.
std::optional<double> unresolved_share_of(const Run& run, const RunEvent& event, const Options& options);

}  // namespace perfsift::diff
