#include "profile/parents.h"

#include "base/regex.h"

namespace perfsift::profile {

void find_parents(Profile& profile, const std::string& pattern, const Naming& naming) {
  const Regex regex("--parent", pattern.empty() ? "^(__[a-z0-9]+_)?sys_|^(do|exc)_page_fault" : pattern);
  Speller speller({.demangle = naming.demangle});
  HashMap<std::string_view, bool> matches;
  std::vector<FrameId> by_location(profile.locations.size());
  for (size_t index = 0; index < by_location.size(); ++index) {
    for (const FrameId frame : profile.frames.in_stack(LocationId(index))) {
      const std::string_view name = profile.frames[frame].raw_name(profile.places[index]);
      const auto [match, is_new] = matches.try_emplace(name);
      if (is_new) match->second = !name.empty() && regex.is_in(speller.spell(name));
      if (match->second) by_location[index] = frame;
    }
  }
  for (const StackNode& node : profile.stacks) {
    const FrameId own = by_location[node.location.index()];
    profile.parents.push_back(own || !node.caller ? own : profile.parents[node.caller.index()]);
  }
}

}  // namespace perfsift::profile
