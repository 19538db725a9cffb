#include "profile/whole_stacks.h"

namespace perfsift::profile {

StackId callers_of(const Profile& profile, const Entry& entry) {
  if (!entry.stack) return {};
  const auto [innermost, caller] = profile[entry.stack];
  return is_sampled_frame(profile[entry.location], profile.place(entry.location), profile[innermost],
                          profile.place(innermost))
             ? caller
             : entry.stack;
}

void end_stacks_at_samples(Profile& profile) {
  std::vector<StackId> last_made(profile.locations.size());
  for (Entry& entry : profile.entries) {
    if (entry.stack && profile[entry.stack].location == entry.location) continue;
    const StackId callers = callers_of(profile, entry);
    StackId& made = last_made[entry.location.index()];
    if (!made || profile[made].caller != callers) {
      made = StackId(profile.stacks.size());
      profile.stacks.push_back({entry.location, callers});
    }
    entry.stack = made;
  }
}

}  // namespace perfsift::profile
