#pragma once

#include <string>
#include <vector>

#include "profile/coverage.h"

namespace perfsift::profile {

// What makes results from the session incomplete and what to do about it, a line each, starting with the
// recording's name. A cause is left out if it touches less than 0.5% of the samples of every chosen event,
// except for damage and stale binaries.
std::vector<std::string> describe_gaps(const Session& session, const Coverage& coverage, DebugNeed need,
                                       FunctionRef<bool(const perfdata::Event&)> is_chosen);

}  // namespace perfsift::profile
