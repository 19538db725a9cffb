#pragma once

#include "perfdata/header.h"

namespace perfsift::profile {

// Whether the samples of an event of that recording name the instruction that caused them, not a later one.
bool is_precise(const perfdata::Event& event, const perfdata::Header& header);

}  // namespace perfsift::profile
