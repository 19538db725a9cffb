// Numbers the nodes of a call tree, at a cost that stays low when the tree is far larger than the cache.
//
// To find a child by its parent's id, each lookup must wait for the one before. So a node is filed under the
// hash of all labels from the root down to it. That needs no ids, and a user can announce the lookups of
// many paths before it makes the first. Most nodes need no filing at all: a new path adds a run of nodes,
// each right after its parent.
#pragma once

#include "base/hash.h"

namespace perfsift {

// `Node` has its parent in `caller`, and can be compared.
template <class Node, class NodeId>
class TreeInterner {
 public:
  // Room that goes unused costs nothing, and growing would touch each page twice.
  explicit TreeInterner(size_t expected_nodes = 0) { nodes_.reserve(expected_nodes); }

  // `path_hash` depends only on the labels of the node and of those above it.
  NodeId intern(const Node& node, uint64_t path_hash) {
    const NodeId fresh(nodes_.size());
    const auto matches = [&](NodeId known) { return nodes_[known.index()] == node; };
    NodeId id(node.caller.index() + 1);  // none wraps to 0
    if (id != fresh && !matches(id)) id = index_.find_or_add(path_hash, fresh, matches);
    if (id == fresh) nodes_.push_back(node);
    return id;
  }
  // As Interner's two steps.
  void prefetch_slot(uint64_t path_hash) const { index_.prefetch(path_hash); }
  void prefetch_node(uint64_t path_hash) const {
    if (const NodeId id = index_.likely_id(path_hash)) prefetch_memory(&nodes_[id.index()]);
  }
  // For a parent that has not been looked up just now.
  void prefetch_child_of(NodeId parent) const {
    prefetch_memory(nodes_.data() + uint32_t{parent.index() + 1});
  }

  // A node comes after its parent.
  std::vector<Node> nodes() && {
    index_ = {};
    return std::move(nodes_);
  }

 private:
  std::vector<Node> nodes_;
  IdIndex<NodeId> index_;
};

}  // namespace perfsift
