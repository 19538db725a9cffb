#pragma once

// A pass over a recording beside the main one, for the few questions that need its end before its start.

#include <string>

#include "base/workers.h"
#include "symbols/evidence.h"

namespace perfsift::profile {

// `path` is that of a file that can be read again.
symbols::Survey take_survey(const std::string& path, const Workers& workers);

}  // namespace perfsift::profile
