#pragma once

#include "query/plan.h"

namespace perfsift::query {

// The one way from recordings to a profile: it builds one with what the plan needs, and runs the passes that
// the plan calls for. Throws Error for an option that the recordings, or the other options, rule out.
profile::Profile load(Inputs& inputs, Plan plan, const Workers& workers);

// The same, with `build` in place of profile::build().
profile::Profile load(Inputs& inputs, Plan plan, const Workers& workers,
                      FunctionRef<profile::Profile(const profile::BuildOptions&)> build);

}  // namespace perfsift::query
