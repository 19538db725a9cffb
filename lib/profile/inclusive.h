// The inclusive cost of a function, or of any other group of frames, is that of the stacks that hold it.
// Recursion puts one function in a stack many times, and the stack must still count once. So walk the call
// tree depth first with a running total of the costs met so far: what the total gains between the outermost
// entry into a group and the matching exit is the group's.
#pragma once

#include <vector>

#include "profile/cost.h"

namespace perfsift::profile {

class InclusiveCosts {
 public:
  explicit InclusiveCosts(size_t groups) : costs_(groups), times_entered_(groups) {}

  void enter(size_t group) {
    if (times_entered_[group]++ == 0) costs_[group] = costs_[group] - so_far_;
  }

  // The cost of stacks that end at the present place.
  void add(Cost cost) { so_far_ += cost; }

  void leave(size_t group) {
    if (--times_entered_[group] == 0) costs_[group] += so_far_;
  }

  // By group, once each has been left.
  std::vector<Cost> result() && { return std::move(costs_); }

 private:
  std::vector<Cost> costs_;
  std::vector<uint32_t> times_entered_;
  Cost so_far_;
};

// For a forest of `size` nodes, in which `caller_of` gives UINT32_MAX for a root.
void walk_depth_first(size_t size, const auto& caller_of, const auto& enter, const auto& leave) {
  constexpr uint32_t none = UINT32_MAX;
  struct Links {
    uint32_t first_callee = UINT32_MAX;
    uint32_t sibling = UINT32_MAX;
  };
  std::vector<Links> links(size);
  uint32_t node = none;
  for (auto index = static_cast<uint32_t>(size); index-- > 0;) {
    uint32_t& first = caller_of(index) != none ? links[caller_of(index)].first_callee : node;
    links[index].sibling = first;
    first = index;
  }
  for (bool is_entering = true; node != none;) {
    if (is_entering) enter(node);
    if (is_entering && links[node].first_callee != none) {
      node = links[node].first_callee;
      continue;
    }
    leave(node);
    is_entering = links[node].sibling != none;
    node = is_entering ? links[node].sibling : caller_of(node);
  }
}

}  // namespace perfsift::profile
