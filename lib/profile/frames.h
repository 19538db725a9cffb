#pragma once

#include <ranges>
#include <span>
#include <vector>

#include "base/prefetch.h"
#include "base/workers.h"
#include "profile/speller.h"

namespace perfsift::profile {

struct Profile;

using FrameId = Id<struct Frame>;

// One function's part in a location: the symbol's, or that of a function that was inlined there.
struct Frame {
  // Reads debug information unless the frame has its line already.
  dwarf::SourceLine line(const Location& where, const Place& place) const {
    return is_inlined || !source.position.file.empty() ? source.position : source_line(where, place);
  }

  // Empty for code without a symbol.
  std::string_view raw_name(const Place& place) const {
    if (is_inlined) return source.function;
    return place.symbol != nullptr ? place.symbol->raw_name : "";
  }

  FunctionUse function(const Location& where, const Place& place) const {
    return is_inlined ? FunctionUse::of(where, source) : FunctionUse::of(where, place);
  }

  LocationId location;
  bool is_inlined = false;
  // Filled where the location has inlined code: the inlined function, and the line within this frame.
  dwarf::SourceFrame source;
};

// The frames of a location, outermost first. Without `expand_inlines`, or inlined code, there is one.
std::vector<Frame> frames_at(LocationId id, const Location& location, const Place& place,
                             bool expand_inlines);

// What stands for a location as a whole, of which only `visible` are left: the outermost function, with
// the innermost line.
Frame whole_of(std::span<const Frame> visible);

// The frames of a profile's locations. Their ids are the same in every run.
class FrameTable {
 public:
  FrameTable() = default;

  // With `expand_inlines`, it reads the debug information of the locations that are in stacks.
  FrameTable(const Profile& profile, bool expand_inlines, const Workers& workers);

  size_t size() const { return frames_.size(); }
  const Frame& operator[](FrameId id) const { return frames_[id.index()]; }

  // The location as a whole: its symbol, with the innermost line. A sample's own cost goes here.
  static FrameId whole(LocationId location) { return FrameId(location.index()); }

  // The frames that the location adds to a stack, outermost first; none if it is in no stack.
  auto in_stack(LocationId location) const {
    const auto [first, end] = ranges_[location.index()];
    return std::views::iota(first, end) |
           std::views::transform([](uint32_t index) { return FrameId(index); });
  }

  void prefetch(LocationId location) const { prefetch_memory(&ranges_[location.index()]); }

  // The same for a filter, which moves those that stay to the front and then calls shorten(). Threads may
  // work on different locations at once.
  std::span<Frame> edit(LocationId location);
  void shorten(LocationId location, size_t count);

 private:
  struct Range {
    uint32_t first = 0;
    uint32_t end = 0;
  };

  std::vector<Frame> frames_;
  std::vector<Range> ranges_;  // by location
};

}  // namespace perfsift::profile
