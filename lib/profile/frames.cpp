#include "profile/frames.h"

namespace perfsift::profile {

FrameTable::FrameTable(const Profile& profile, bool expand_inlines, const Workers& workers)
    : is_in_a_stack_(profile.locations.size()) {
  const size_t count = profile.locations.size();
  for (const StackNode& node : profile.stacks) is_in_a_stack_[node.location.index()] = true;

  std::vector<std::vector<dwarf::SourceFrame>> sources(expand_inlines && !profile.stacks.empty() ? count : 0);
  workers.for_each_spread(sources.size(), [&](size_t index, unsigned) {
    if (is_in_a_stack_[index])
      sources[index] = source_frames(profile.locations[index], profile.places[index]);
  });

  size_t inlined = 0;
  for (const std::vector<dwarf::SourceFrame>& chain : sources) inlined += chain.size();
  frames_.reserve(count + inlined);
  starts_.reserve(count + 1);
  for (size_t index = 0; index < count; ++index) frames_.push_back({LocationId(index)});
  for (size_t index = 0; index < count; ++index) {
    starts_.push_back(static_cast<uint32_t>(frames_.size()));
    if (sources.empty() || sources[index].size() < 2) continue;
    for (auto source = sources[index].rbegin(); source != sources[index].rend(); ++source)
      frames_.push_back({LocationId(index), source != sources[index].rbegin(), *source});
  }
  starts_.push_back(static_cast<uint32_t>(frames_.size()));
}

dwarf::SourceLine line_of(const Frame& frame, const Profile& profile) {
  if (frame.is_inlined || !frame.source.position.file.empty()) return frame.source.position;
  return source_line(profile[frame.location], profile.place(frame.location));
}

}  // namespace perfsift::profile
