#pragma once

#include <vector>
#include "profile/profile.h"

namespace perfsift::profile {

// Sums up what the collectors of its sources made in `whole`, which has only those sources so far. The parts'
// entries and stacks stay in order.
void merge(Profile& whole, std::vector<Profile> parts, const Workers& workers);

}  // namespace perfsift::profile
