#pragma once

#include "profile/profile.h"

namespace perfsift::profile {

// A line for each binary that has a notable share of the samples in units whose .dwo file is not at hand.
std::vector<std::string> describe_missing_split_files(const Profile& profile);

}  // namespace perfsift::profile
