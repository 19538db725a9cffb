#pragma once

#include "base/child_index.h"
#include "profile/profile.h"
#include "profile/resolver.h"

namespace perfsift::profile {

// Numbers the distinct stacks of one thread's samples, as a tree of the resolver's locations.
class StackInterner {
 public:
  // The innermost frame of the sample that `resolver` has in hand; none if it has no stack.
  StackId intern(Resolver& resolver, size_t max_depth);
  StackId intern(Resolver& resolver, std::span<const FrameAddress> frames);

  std::vector<StackNode> nodes() && {
    callees_ = ChildIndex<StackId>();
    recent_ = std::vector<Recent>();
    return std::move(nodes_);
  }

 private:
  struct Recent {
    uint64_t digest = 0;
    StackId stack;
  };
  static constexpr unsigned recent_bits = 16;

  std::vector<Recent> recent_;  // by digest
  std::vector<StackNode> nodes_;
  ChildIndex<StackId> callees_;                               // by location
  std::vector<std::pair<FrameAddress, StackId>> last_stack_;  // outermost first
  std::vector<LocationId> locations_;
};

}  // namespace perfsift::profile
