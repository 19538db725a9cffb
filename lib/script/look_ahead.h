#pragma once

#include "profile/code_filter.h"
#include "query/plan.h"

namespace perfsift::script {

// What the first sample's text may depend on, and only the last sample can settle.
struct Foresight {
  profile::Naming naming;
  profile::CodeFilter code;
};

// Reads the recording ahead if its names are to be folded, given with lines, or selected by -S. A pipe
// cannot be read twice, and gets what `plan` alone says.
Foresight look_ahead(const profile::Session& session, const query::Plan& plan, bool shows_names,
                     bool shows_lines, bool shows_stacks, const Workers& workers);

}  // namespace perfsift::script
