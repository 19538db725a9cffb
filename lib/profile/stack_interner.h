#pragma once

#include "base/tree_interner.h"
#include "profile/profile.h"
#include "profile/resolver.h"

namespace perfsift::profile {

// Numbers the distinct stacks of one thread's samples, as a tree of the resolver's locations.
class StackInterner {
 public:
  // `resolver` must outlive it.
  explicit StackInterner(Resolver& resolver) : resolver_(resolver) {}

  // `frames` are of the resolver's sample, innermost first. They go into the resolver's queue, which must
  // have no other user until intern_queued().
  void enqueue(std::span<const FrameAddress> frames);
  // Empties the queue. Returns the innermost frame of each stack, which is none for an empty one.
  std::span<const StackId> intern_queued();

  std::vector<StackNode> nodes() && { return std::move(tree_).nodes(); }

 private:
  // Samples that follow each other share most of their outer frames, which then need no lookup.
  struct Queued {
    size_t shared = 0;
    size_t depth = 0;
  };

  Resolver& resolver_;
  TreeInterner<StackNode, StackId> tree_;
  std::vector<Queued> queued_;
  std::vector<StackId> results_;
  // Of the queued frames that are not shared.
  std::vector<LocationId> locations_;
  std::vector<uint64_t> hashes_;
  // Of the last stack, outermost first. The hashes and the nodes have one more at the start, for the root.
  std::vector<FrameAddress> path_frames_;
  std::vector<uint64_t> path_hashes_ = {UINT64_MAX};
  std::vector<StackId> path_nodes_ = {StackId()};
};

}  // namespace perfsift::profile
