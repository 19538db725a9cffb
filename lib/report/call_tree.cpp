#include "report/call_tree.h"

#include <numeric>

#include "base/child_index.h"
#include "base/radix_sort.h"

namespace perfsift::report {

Adjacency::Adjacency(size_t lists, size_t items, FunctionRef<uint32_t(size_t)> list_of) : starts_(lists + 2) {
  for (size_t item = 0; item < items; ++item)
    if (const uint32_t list = list_of(item); list != UINT32_MAX) ++starts_[list + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  items_.resize(starts_.back());
  for (size_t item = 0; item < items; ++item)
    if (const uint32_t list = list_of(item); list != UINT32_MAX)
      items_[starts_[list + 1]++] = static_cast<uint32_t>(item);
  starts_.pop_back();
}

// A frame's row depends on its sample's thread too. So samples are taken in groups that agree in all keys
// but the code's, and within a group each frame and each stack is worked out once.
class CallTree::Builder {
 public:
  Builder(CallTree& tree, const profile::Profile& profile, const Plan& plan, const Classifier& classifier,
          Rows& rows)
      : tree_(tree),
        profile_(profile),
        plan_(plan),
        classifier_(classifier),
        rows_(rows),
        children_(profile.stacks.size()),
        by_frame_(classifier.frames().size()),
        by_stack_(profile.stacks.size()) {}

  void add(const std::vector<Leaf>& leaves) {
    std::vector<std::pair<uint32_t, uint32_t>> order;  // group and leaf
    order.reserve(leaves.size());
    for (const Leaf& leaf : leaves)
      order.emplace_back(group_of(classifier_.origin_of(*leaf.entry)), order.size());
    radix_sort(order, [](const auto& item) { return uint64_t{item.first}; });

    HashMap<uint64_t, uint32_t> tips;
    // Room that goes unused costs nothing, and growing would touch each page twice.
    tree_.nodes_.reserve(std::min(2 * profile_.stacks.size(), 128 * leaves.size()));
    tree_.tips_.reserve(leaves.size());
    for (const auto& [group, index] : order) {
      const Leaf& leaf = leaves[index];
      group_ = group;
      origin_ = classifier_.origin_of(*leaf.entry);
      const NodeId node = node_of(leaf.entry->stack);
      tree_.nodes_[node.index()].cost += leaf.entry->cost;
      if (!leaf.row) continue;
      const auto [tip, is_new] = tips.try_emplace(pair_of(node, leaf.row), tree_.tips_.size());
      if (is_new) tree_.tips_.push_back({node, leaf.row});
      tree_.tips_[tip->second].cost += leaf.entry->cost;
    }
  }

 private:
  using GroupId = Id<struct Group>;

  struct FrameMemo {
    uint32_t group = UINT32_MAX;
    uint32_t kind = 0;
  };
  struct StackMemo {
    uint32_t group = UINT32_MAX;
    NodeId node;
  };

  uint32_t group_of(const Origin& origin) {
    uint32_t group = 0;
    for (size_t key = 0; key < plan_.keys.size() && plan_.children; ++key)
      if (plan_.keys[key]->part != sort::Part::Code)
        group =
            groups_
                .try_emplace(pair_of(GroupId(group), classifier_.value_id(key, origin)), groups_.size() + 1)
                .first->second;
    return group;
  }

  // Frames of one kind have the same row and label.
  uint32_t kind_of(FrameId frame) {
    FrameMemo& memo = by_frame_[frame.index()];
    if (std::exchange(memo.group, group_) == group_) return memo.kind;
    origin_.frame = frame;
    const RowId row = plan_.children && classifier_.keeps(frame) ? rows_.leaf_of(origin_) : RowId();
    const sort::ValueId label = plan_.graphs ? classifier_.labels().of(frame.index()) : sort::ValueId();
    const auto [kind, is_new] = kind_numbers_.try_emplace(pair_of(row, label), kinds_.size());
    if (is_new) kinds_.emplace_back(row, label);
    return memo.kind = kind->second;
  }

  NodeId node_of(profile::StackId stack) {
    for (; stack && by_stack_[stack.index()].group != group_; stack = profile_[stack].caller)
      unknown_.push_back(stack);
    NodeId node = stack ? by_stack_[stack.index()].node : root;
    FrameId call_site = stack ? classifier_.frames().in_stack(profile_[stack].location).back() : FrameId();
    for (; !unknown_.empty(); unknown_.pop_back()) {
      for (const FrameId frame : classifier_.frames().in_stack(profile_[unknown_.back()].location))
        node = callee(node, std::exchange(call_site, frame), frame);
      by_stack_[unknown_.back().index()] = {group_, node};
    }
    return node;
  }

  NodeId callee(NodeId caller, FrameId call_site, FrameId frame) {
    const uint32_t kind = kind_of(frame);
    const NodeId id = children_.find_or_add(caller, kind, NodeId(tree_.nodes_.size()));
    if (id.index() == tree_.nodes_.size())
      tree_.nodes_.push_back({caller, kinds_[kind].first, kinds_[kind].second});
    CallNode& node = tree_.nodes_[id.index()];
    node.frame = std::min(node.frame, frame);
    node.call_site = std::min(node.call_site, call_site);
    return id;
  }

  CallTree& tree_;
  const profile::Profile& profile_;
  const Plan& plan_;
  const Classifier& classifier_;
  Rows& rows_;

  uint32_t group_ = 0;
  Origin origin_;
  HashMap<uint64_t, uint32_t> groups_;
  HashMap<uint64_t, uint32_t> kind_numbers_;
  std::vector<std::pair<RowId, sort::ValueId>> kinds_;
  ChildIndex<NodeId> children_;  // by kind
  std::vector<FrameMemo> by_frame_;
  std::vector<StackMemo> by_stack_;
  std::vector<profile::StackId> unknown_;
};

CallTree::CallTree(const profile::Profile& profile, const Plan& plan, const Classifier& classifier,
                   std::vector<Leaf> leaves, Rows& rows) {
  Builder(*this, profile, plan, classifier, rows).add(std::exchange(leaves, {}));
  for (size_t node = nodes_.size() - 1; node > 0; --node)
    nodes_[nodes_[node].caller.index()].cost += nodes_[node].cost;
  callees_ =
      Adjacency(nodes_.size(), nodes_.size(), [&](size_t node) { return nodes_[node].caller.index(); });
  if (plan.children) add_up_children(rows, plan.options.hierarchy);
  if (!plan.graphs) return;
  nodes_by_row_ =
      Adjacency(rows.size(), nodes_.size(), [&](size_t node) { return nodes_[node].row.index(); });
  tips_by_row_ = Adjacency(rows.size(), tips_.size(), [&](size_t tip) { return tips_[tip].row.index(); });
}

// Walks the tree and knows at each node which rows are on the path to it, so that recursion counts once.
void CallTree::add_up_children(const Rows& rows, bool all_levels) {
  children_costs_.resize(rows.size());
  const Adjacency tips_by_node(nodes_.size(), tips_.size(),
                               [&](size_t tip) { return tips_[tip].node.index(); });
  std::vector<uint32_t> times_on_path(rows.size());
  std::vector<NodeId> innermost(rows.size());
  const auto above = [&](RowId row) { return all_levels ? rows[row].parent : RowId(); };

  std::vector<std::pair<NodeId, bool>> pending = {{root, false}};  // with whether it is being left
  while (!pending.empty()) {
    const auto [id, is_leaving] = pending.back();
    CallNode& node = nodes_[id.index()];
    if (is_leaving) {
      pending.pop_back();
      for (RowId row = node.row; row; row = above(row)) --times_on_path[row.index()];
      if (node.row) innermost[node.row.index()] = node.recursion;
      continue;
    }
    pending.back().second = true;
    if (node.row) node.recursion = std::exchange(innermost[node.row.index()], id);
    for (RowId row = node.row; row; row = above(row))
      if (times_on_path[row.index()]++ == 0) children_costs_[row.index()] += node.cost;
    for (const uint32_t tip : tips_by_node[id.index()])
      for (RowId row = tips_[tip].row; row && times_on_path[row.index()] == 0; row = above(row))
        children_costs_[row.index()] += tips_[tip].cost;
    for (const uint32_t callee : callees_of(id)) pending.emplace_back(NodeId(callee), false);
  }
}

}  // namespace perfsift::report
