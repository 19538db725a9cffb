#pragma once

#include <ranges>
#include <vector>

#include "base/workers.h"
#include "profile/profile.h"

namespace perfsift::profile {

using FrameId = Id<struct Frame>;

// One function's part in a location: the symbol's, or that of a function that was inlined there.
struct Frame {
  LocationId location;
  bool is_inlined = false;
  // Filled where the location has inlined code: the inlined function, and the line within this frame.
  dwarf::SourceFrame source;
};

// The frames of a profile's locations. Their ids are the same in every run.
class FrameTable {
 public:
  // With `expand_inlines`, it reads the debug information of the locations that are in stacks.
  FrameTable(const Profile& profile, bool expand_inlines, const Workers& workers);

  size_t size() const { return frames_.size(); }
  const Frame& operator[](FrameId id) const { return frames_[id.index()]; }

  // The location as a whole: its symbol, with the innermost line. A sample's own cost goes here.
  static FrameId whole(LocationId location) { return FrameId(location.index()); }
  // The frames that the location adds to a stack, outermost first.
  auto in_stack(LocationId location) const {
    const size_t first = starts_[location.index()];
    const size_t end = starts_[location.index() + 1];
    return (first == end ? std::views::iota(size_t{location.index()}, size_t{location.index()} + 1)
                         : std::views::iota(first, end)) |
           std::views::transform([](size_t index) { return FrameId(index); });
  }
  bool is_in_a_stack(LocationId location) const { return is_in_a_stack_[location.index()]; }

 private:
  std::vector<Frame> frames_;
  std::vector<uint32_t> starts_;
  std::vector<bool> is_in_a_stack_;
};

// Reads debug information unless the frame has its line already.
dwarf::SourceLine line_of(const Frame& frame, const Profile& profile);

}  // namespace perfsift::profile
