#include "profile/frames.h"

#include "profile/profile.h"

namespace perfsift::profile {
namespace {

// `sources` are innermost first.
void append_frames(std::vector<Frame>& frames, LocationId id,
                   const std::vector<dwarf::SourceFrame>& sources) {
  for (auto source = sources.rbegin(); source != sources.rend(); ++source)
    frames.push_back({id, source != sources.rbegin(), *source});
}

}  // namespace

std::vector<Frame> frames_at(LocationId id, const Location& location, const Place& place,
                             bool expand_inlines) {
  std::vector<Frame> frames;
  if (expand_inlines) append_frames(frames, id, source_frames(location, place));
  if (frames.empty()) frames.push_back({id});
  return frames;
}

Frame whole_of(std::span<const Frame> visible) {
  Frame whole = visible.front();
  whole.source.position = visible.back().source.position;
  return whole;
}

FrameTable::FrameTable(const Profile& profile, bool expand_inlines, const Workers& workers)
    : ranges_(profile.locations.size()) {
  const size_t count = profile.locations.size();
  for (const StackNode& node : profile.stacks)
    ranges_[node.location.index()] = {node.location.index(), node.location.index() + 1};
  std::vector<std::vector<dwarf::SourceFrame>> sources(expand_inlines && !profile.stacks.empty() ? count : 0);
  workers.for_each_spread(sources.size(), [&](size_t index, unsigned) {
    if (ranges_[index].end != 0)
      sources[index] = source_frames(profile.locations[index], profile.places[index]);
  });

  size_t inlined = 0;
  for (const std::vector<dwarf::SourceFrame>& chain : sources) inlined += chain.size();
  frames_.reserve(count + inlined);
  for (size_t index = 0; index < count; ++index) frames_.push_back({LocationId(index)});
  for (size_t index = 0; index < sources.size(); ++index) {
    if (sources[index].size() < 2) continue;
    const auto first = static_cast<uint32_t>(frames_.size());
    append_frames(frames_, LocationId(index), sources[index]);
    ranges_[index] = {first, static_cast<uint32_t>(frames_.size())};
  }
}

std::span<Frame> FrameTable::edit(LocationId location) {
  const auto [first, end] = ranges_[location.index()];
  return std::span(frames_).subspan(first, end - first);
}

void FrameTable::shorten(LocationId location, size_t count) {
  if (count == edit(location).size()) return;
  Range& range = ranges_[location.index()];
  range.end = range.first + static_cast<uint32_t>(count);
  if (count > 0) frames_[whole(location).index()] = whole_of(edit(location));
}

}  // namespace perfsift::profile
