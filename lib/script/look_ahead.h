#pragma once

#include "script/selector.h"

namespace perfsift::script {

// The first sample's text may depend on what only the last sample can settle. So this reads the recording
// ahead if names are to be folded, given with lines or selected, makes `filters` prefer whole matches, and
// returns the naming. A pipe cannot be read twice, and gets what the plan alone says.
profile::Naming look_ahead(const profile::Session& session, Filters& filters, bool shows_names,
                           bool shows_lines, bool shows_stacks, const Workers& workers);

}  // namespace perfsift::script
