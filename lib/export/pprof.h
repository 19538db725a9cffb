#pragma once

#include "base/output.h"
#include "export/stacks.h"

namespace perfsift::exports {

// A gzipped perftools.profiles.Profile, with two values for each event: samples and period.
// `stacks` has Granularity::Address.
// It has both costs and numbers of samples; `count_samples` says which pprof shows first.
void write_pprof(const Stacks& stacks, bool count_samples, const Workers& workers, Output& output);

}  // namespace perfsift::exports
