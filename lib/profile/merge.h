#pragma once

#include <vector>
#include "profile/profile.h"

namespace perfsift::profile {

// Sums up what the collectors of its sources made in `whole`, which has only those sources so far.
void merge(Profile& whole, std::vector<Profile> parts);

}  // namespace perfsift::profile
