#pragma once

#include "profile/profile.h"

namespace perfsift::profile {

// Whether the innermost frame of a recorded chain is the sample's own. A precise sample's chain starts a
// few instructions later. A recording may also have only the user's part of its chains, or only callers.
inline bool is_sampled_frame(const Location& sampled, const Place& sampled_place, const Location& innermost,
                             const Place& innermost_place) {
  return innermost == sampled ||
         (innermost.role == Location::Role::Exact && sampled_place.symbol != nullptr &&
          innermost_place.symbol == sampled_place.symbol);
}

// The frames of the entry's stack outside the sampled one.
StackId callers_of(const Profile& profile, const Entry& entry);

// A pass after which every entry has a stack, whose innermost frame is its location.
void end_stacks_at_samples(Profile& profile);

}  // namespace perfsift::profile
