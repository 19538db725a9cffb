#include "profile/stack_interner.h"

namespace perfsift::profile {

// Samples that follow each other share most of their outer frames, which then need no lookup.
StackId StackInterner::intern(Resolver& resolver, std::span<const FrameAddress> frames) {
  const auto from_outside = [&](size_t depth) -> const FrameAddress& {
    return frames[frames.size() - 1 - depth];
  };
  size_t depth = 0;
  while (depth < std::min(frames.size(), last_stack_.size()) &&
         last_stack_[depth].first == from_outside(depth))
    ++depth;
  last_stack_.resize(frames.size());
  StackId stack = depth > 0 ? last_stack_[depth - 1].second : StackId();
  resolver.locate(frames.first(frames.size() - depth), locations_);
  for (; depth < frames.size(); ++depth) {
    const LocationId location = locations_[frames.size() - 1 - depth];
    const StackId callee = callees_.find_or_add(stack, location.index(), StackId(nodes_.size()));
    if (callee.index() == nodes_.size()) nodes_.push_back({location, stack});
    stack = callee;
    last_stack_[depth] = {from_outside(depth), stack};
  }
  return stack;
}

}  // namespace perfsift::profile
