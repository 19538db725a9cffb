#pragma once

#include "profile/profile.h"
#include "profile/speller.h"

namespace perfsift::profile {

// The pass that fills Profile::parents, for a profile that has frames. An empty `pattern` stands for system
// calls and page faults. Throws Error for a bad one.
void find_parents(Profile& profile, const std::string& pattern, const Naming& naming);

}  // namespace perfsift::profile
