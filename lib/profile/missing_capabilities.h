#pragma once

#include "isa/arch.h"
#include "profile/profile.h"

namespace perfsift::profile {

// Whether `binary`, which may be null, is a file at hand whose architecture lacks the capability.
bool lacks_capability(const symbols::Binary* binary, isa::Capability capability);

// A line for each architecture that lacks it and has a notable share of the samples. `loss` follows
// "N% of the samples".
std::vector<std::string> describe_missing_capability(const Profile& profile, isa::Capability capability,
                                                     std::string_view loss);

}  // namespace perfsift::profile
