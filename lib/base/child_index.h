#pragma once

#include <vector>

#include "base/hash.h"

namespace perfsift {

// Finds the children of a growing tree's nodes by a number. Most nodes of a call tree have one child, which
// is kept in an array, near its neighbours' and clear of the hash table.
template <class NodeId>
class ChildIndex {
 public:
  explicit ChildIndex(size_t expected_nodes = 0) { firsts_.reserve(expected_nodes + 1); }

  // The child of `parent`, which may be none, under `key`. If there is no such child, `fresh` becomes it.
  NodeId find_or_add(NodeId parent, uint32_t key, NodeId fresh) {
    const uint32_t slot = parent.index() + 1;  // none wraps to 0
    while (slot >= firsts_.size()) firsts_.emplace_back();
    First& first = firsts_[slot];
    if (!first.child) first = {key, fresh};
    if (first.key == key) return first.child;
    return others_.try_emplace(uint64_t{slot} << 32 | key, fresh).first->second;
  }

 private:
  struct First {
    uint32_t key = 0;
    NodeId child;
  };

  std::vector<First> firsts_;
  HashMap<uint64_t, NodeId> others_;
};

}  // namespace perfsift
