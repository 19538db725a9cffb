#include "profile/stack_interner.h"

#include <algorithm>
#include <ranges>

namespace perfsift::profile {

void StackInterner::enqueue(std::span<const FrameAddress> frames) {
  const auto outermost_first = frames | std::views::reverse;
  const auto [first_new, first_old] = std::ranges::mismatch(outermost_first, path_frames_);
  path_frames_.erase(first_old, path_frames_.end());
  queued_.push_back({path_frames_.size(), frames.size()});
  for (auto frame = first_new; frame != outermost_first.end(); ++frame) {
    resolver_.enqueue(*frame);
    path_frames_.push_back(*frame);
  }
}

std::span<const StackId> StackInterner::intern_queued() {
  resolver_.locate_queued(locations_);
  hashes_.resize(locations_.size());
  for (size_t frame = 0; const auto [shared, depth] : queued_) {
    if (depth >= path_hashes_.size()) path_hashes_.resize(depth + 1);
    for (size_t level = shared; level < depth; ++level, ++frame) {
      hashes_[frame] = path_hashes_[level + 1] = hash_mix(path_hashes_[level], locations_[frame].index());
      tree_.prefetch_slot(hashes_[frame]);
    }
  }
  for (const uint64_t hash : hashes_) tree_.prefetch_node(hash);

  path_nodes_.resize(path_hashes_.size());
  results_.clear();
  for (size_t frame = 0; const auto [shared, depth] : queued_) {
    for (size_t level = shared; level < depth; ++level, ++frame)
      path_nodes_[level + 1] = tree_.intern({locations_[frame], path_nodes_[level]}, hashes_[frame]);
    results_.push_back(path_nodes_[depth]);
  }
  queued_.clear();
  return results_;
}

}  // namespace perfsift::profile
