#pragma once

#include "base/output.h"
#include "export/stacks.h"

namespace perfsift::exports {

// The Firefox Profiler's processed format, with a track for each thread and event. `stacks` has
// Granularity::Address, and its profile is a timeline that tells threads apart.
void write_firefox(std::string_view title, const Stacks& stacks, const Workers& workers, Output& output);

}  // namespace perfsift::exports
