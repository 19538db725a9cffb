#pragma once

#include "base/output.h"
#include "export/stacks.h"

namespace perfsift::exports {

// Lines of "comm;outer;inner period", as FlameGraph's stackcollapse-perf.pl makes them. With several
// events, each line starts with its event as a frame. `stacks` has Granularity::Name.
void write_folded(const Stacks& stacks, bool count_samples, Output& output);

}  // namespace perfsift::exports
