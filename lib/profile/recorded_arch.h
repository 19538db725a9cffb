#pragma once

#include "perfdata/header.h"
#include "symbols/binary_set.h"

namespace perfsift::profile {

// The header's, else that of the first files that were mapped, else the one with the sampled registers. Null
// for a machine without a plugin.
const isa::Arch* find_recorded_arch(const perfdata::Header& header, const symbols::SearchOptions& options);

}  // namespace perfsift::profile
