#include "report/call_tree.h"

#include <numeric>

#include "base/child_index.h"
#include "base/prefetch.h"
#include "base/radix_sort.h"
#include "profile/inclusive.h"

namespace perfsift::report {

// A frame's row depends on its sample's thread too. So samples are taken in groups that agree in all keys
// but the code's, and within a group each frame and each stack is worked out once.
class CallTree::Builder {
 public:
  Builder(CallTree& tree, const Classifier& classifier, Rows& rows, Scratch& scratch)
      : tree_(tree),
        profile_(classifier.profile()),
        schema_(classifier.schema()),
        classifier_(classifier),
        rows_(rows),
        scratch_(scratch) {
    scratch.by_frame.resize(profile_.frames.size());
    scratch.by_stack.resize(profile_.stacks.size());
  }

  void add(const std::vector<Leaf>& leaves) {
    const std::vector<std::pair<uint32_t, uint32_t>> order = sorted_by_group(leaves);
    HashMap<uint64_t, uint32_t> ends;
    // Room that goes unused costs nothing, and growing would touch each page twice.
    tree_.nodes_.reserve(std::min(2 * profile_.stacks.size(), 128 * leaves.size()));
    tree_.ends_.reserve(leaves.size());
    for (size_t place = 0; place < order.size(); ++place) {
      const auto [group, index] = order[place];
      if (place == 0 || order[place - 1].first != group) ++scratch_.stamp;
      const auto entry_after = [&](size_t distance) -> const profile::Entry& {
        return profile_.entries[leaves[order[std::min(place + distance, order.size() - 1)].second].entry];
      };
      prefetch_memory(&entry_after(12));
      prefetch_start(entry_after(6).stack);
      prefetch_frames(entry_after(2).stack);
      const Leaf& leaf = leaves[index];
      const profile::Entry& entry = profile_.entries[leaf.entry];
      origin_ = sort::origin_of(profile_, entry);
      const NodeId node = node_of(entry.stack);
      const auto [end, is_new] = ends.try_emplace(pair_of(node, leaf.row), tree_.ends_.size());
      if (is_new) tree_.ends_.push_back({node, leaf.row});
      tree_.ends_[end->second].cost += entry.cost;
    }
  }

 private:
  // Each leaf's group, with its index.
  std::vector<std::pair<uint32_t, uint32_t>> sorted_by_group(const std::vector<Leaf>& leaves) const {
    std::vector<const sort::Column*> columns;
    for (size_t key = 0; key < schema_.keys.size() && schema_.children; ++key)
      if (schema_.keys[key]->part != sort::Part::Code) columns.push_back(&classifier_.column(key));
    TupleInterner<Id<struct Group>> groups(columns.size());
    std::vector<uint32_t> values(columns.size());
    std::vector<std::pair<uint32_t, uint32_t>> order;
    order.reserve(leaves.size());
    for (const Leaf& leaf : leaves) {
      const Origin origin = sort::origin_of(profile_, profile_.entries[leaf.entry]);
      for (size_t index = 0; index < columns.size(); ++index)
        values[index] = columns[index]->of(origin).index();
      order.emplace_back(groups.intern(values).index(), order.size());
    }
    radix_sort(order, [](const auto& item) { return uint64_t{item.first}; });
    return order;
  }

  void prefetch_start(profile::StackId stack) const {
    if (!stack) return;
    prefetch_memory(&profile_[stack]);
    prefetch_memory(&scratch_.by_stack[stack.index()]);
  }

  // Stacks lie in order in memory, and their frames all over it.
  void prefetch_frames(profile::StackId stack) const {
    constexpr size_t most_frames = 12;
    for (size_t depth = 0; depth < most_frames && stack && !knows(stack);
         ++depth, stack = profile_[stack].caller) {
      const FrameId frame = profile::FrameTable::whole(profile_[stack].location);
      profile_.frames.prefetch(profile_[stack].location);
      prefetch_memory(&scratch_.by_frame[frame.index()]);
      for (size_t key = 0; key < schema_.keys.size(); ++key) classifier_.column(key).prefetch(frame);
    }
  }

  bool knows(profile::StackId stack) const {
    return scratch_.by_stack[stack.index()].stamp == scratch_.stamp;
  }

  // Frames of one kind have the same row and label.
  uint32_t kind_of(FrameId frame) {
    Scratch::Memo& memo = scratch_.by_frame[frame.index()];
    if (std::exchange(memo.stamp, scratch_.stamp) == scratch_.stamp) return memo.result;
    origin_.frame = frame;
    const RowId row = schema_.children && classifier_.has_row(frame) ? rows_.leaf_of(origin_) : RowId();
    const sort::ValueId label = schema_.graphs ? classifier_.labels().of(origin_) : sort::ValueId();
    const auto fresh = static_cast<uint32_t>(kinds_.size());
    // Most rows have one label, and so need no hashing.
    while (row && row.index() >= first_kinds_.size()) first_kinds_.push_back(UINT32_MAX);
    uint32_t kind = row ? first_kinds_[row.index()] = std::min(first_kinds_[row.index()], fresh) : UINT32_MAX;
    if (!row || (kind != fresh && kinds_[kind].second != label))
      kind = kind_numbers_.try_emplace(pair_of(row, label), fresh).first->second;
    if (kind == fresh) kinds_.emplace_back(row, label);
    return memo.result = kind;
  }

  NodeId node_of(profile::StackId stack) {
    for (; stack && !knows(stack); stack = profile_[stack].caller) unknown_.push_back(stack);
    NodeId node = stack ? NodeId(scratch_.by_stack[stack.index()].result) : root;
    FrameId call_site = stack ? profile_.frames.in_stack(profile_[stack].location).back() : FrameId();
    for (; !unknown_.empty(); unknown_.pop_back()) {
      for (const FrameId frame : profile_.frames.in_stack(profile_[unknown_.back()].location))
        node = callee(node, std::exchange(call_site, frame), frame);
      scratch_.by_stack[unknown_.back().index()] = {scratch_.stamp, node.index()};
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
  const Schema& schema_;
  const Classifier& classifier_;
  Rows& rows_;

  Scratch& scratch_;
  Origin origin_;

  std::vector<uint32_t> first_kinds_;         // by row
  HashMap<uint64_t, uint32_t> kind_numbers_;  // of the others
  std::vector<std::pair<RowId, sort::ValueId>> kinds_;
  ChildIndex<NodeId> children_;  // by kind

  std::vector<profile::StackId> unknown_;
};

CallTree::CallTree(const Classifier& classifier, std::vector<Leaf> leaves, Rows& rows, Scratch& scratch) {
  if (!leaves.empty()) Builder(*this, classifier, rows, scratch).add(std::exchange(leaves, {}));
}

std::vector<Cost> CallTree::add_up_children(const Rows& rows) {
  const Adjacency ends_by_node(nodes_.size(), ends_.size(),
                               [&](size_t end) { return ends_[end].node.index(); });
  profile::InclusiveCosts costs(rows.size());
  std::vector<NodeId> innermost(rows.size());
  const auto enter = [&](RowId row) {
    for (; row; row = rows[row].parent) costs.enter(row.index());
  };
  const auto leave = [&](RowId row) {
    for (; row; row = rows[row].parent) costs.leave(row.index());
  };
  profile::walk_depth_first(
      nodes_.size(), [&](uint32_t index) { return nodes_[index].caller.index(); },
      [&](uint32_t index) {
        CallNode& node = nodes_[index];
        if (node.row) node.recursion = std::exchange(innermost[node.row.index()], NodeId(index));
        enter(node.row);
        for (const uint32_t end : ends_by_node[index]) {
          enter(ends_[end].row);
          costs.add(ends_[end].cost);
          leave(ends_[end].row);
        }
      },
      [&](uint32_t index) {
        const CallNode& node = nodes_[index];
        if (node.row) innermost[node.row.index()] = node.recursion;
        leave(node.row);
      });
  return std::move(costs).result();
}

void CallTree::index_by_row(size_t row_count) {
  for (const StackEnd& end : ends_) nodes_[end.node.index()].cost += end.cost;
  for (size_t node = nodes_.size() - 1; node > 0; --node)
    nodes_[nodes_[node].caller.index()].cost += nodes_[node].cost;
  callees_ =
      Adjacency(nodes_.size(), nodes_.size(), [&](size_t node) { return nodes_[node].caller.index(); });
  nodes_by_row_ = Adjacency(row_count, nodes_.size(), [&](size_t node) { return nodes_[node].row.index(); });
  ends_by_row_ = Adjacency(row_count, ends_.size(), [&](size_t end) { return ends_[end].row.index(); });
}

}  // namespace perfsift::report
