#pragma once

#include "base/output.h"
#include "export/stacks.h"

namespace perfsift::exports {

// A gzipped perftools.profiles.Profile, with two values for each event: samples and period.
// `stacks` has Granularity::Address.
void write_pprof(const Stacks& stacks, Output& output);

}  // namespace perfsift::exports
