#pragma once

// Passes over a recording beside the main one, for the few questions that need its end before its start.

#include "perfdata/header.h"
#include "symbols/binary_set.h"
#include "symbols/evidence.h"

namespace perfsift::profile {

// `path` is that of a file that can be read again.
symbols::Survey take_survey(const std::string& path, const Workers& workers);

// The header's, else that of the first files that were mapped, else the one with the sampled registers. Null
// for a machine without a plugin.
const isa::Arch* find_recorded_arch(const perfdata::Header& header, const symbols::SearchOptions& options);

}  // namespace perfsift::profile
