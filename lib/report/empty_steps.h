#pragma once

#include "profile/profile.h"

namespace perfsift::report {

// A pass that gives each event an entry without cost for every step of the time key that it has no samples
// in, between its first and its last. It adds none where they would far outnumber any screen.
void add_empty_steps(profile::Profile& profile, uint64_t quantum);

}  // namespace perfsift::report
