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

  // Call this before each sample. It starts to fetch what intern() will need for a later one, and guesses the
  // stack of a nearer one.
  StackId look_past(const Resolver& resolver, const perfdata::SampleRef& ref, const Slice& slice);

  std::vector<StackNode> nodes() && {
    callees_ = ChildIndex<StackId>();
    recent_ = std::vector<Recent>();
    return std::move(nodes_);
  }

 private:
  struct Recent {
    uint64_t digest = 0;
    StackId stack;
    uint32_t certain_jit_lines = 0;  // with fewer, the chain may be another stack
  };
  struct HashedChain {
    const uint8_t* start = nullptr;
    uint64_t hash = 0;
    const Recent* slot = nullptr;
  };
  static constexpr unsigned recent_bits = 17;

  Recent& slot_of(uint64_t chain_hash, const TaskState& task);
  HashedChain& chain_fetched(size_t looks_ago) { return fetched_[(looks_ - looks_ago) % fetched_.size()]; }

  std::vector<Recent> recent_;
  std::array<HashedChain, 2 * Resolver::samples_ahead> fetched_;
  size_t looks_ = 0;
  std::vector<StackNode> nodes_;
  ChildIndex<StackId> callees_;                               // by location
  std::vector<std::pair<FrameAddress, StackId>> last_stack_;  // outermost first
  std::vector<LocationId> locations_;
};

}  // namespace perfsift::profile
