#include "report/stack_list.h"
#include "base/child_index.h"

namespace perfsift::report {
namespace {

// Merges the call tree, which tells labels apart too, into one with a node for each row under each caller.
class StackLister {
 public:
  explicit StackLister(const Table& table) {
    std::vector<uint32_t> leaf_numbers(table.size());
    for (uint32_t count = 0; const RowId row : table.rows())
      if (table.is_leaf(row)) leaf_numbers[row.index()] = count++;
    size_t node_count = 0;
    for (const Table::Stacks& stacks : table.stacks()) node_count += stacks.tree.size();
    nodes_.reserve(node_count);
    for (const auto& [tree, first_row, shard_ids] : table.stacks()) {
      positions_.resize(shard_ids.back().index() + 1);
      for (size_t index = 0; index < shard_ids.size(); ++index)
        positions_[shard_ids[index].index()] = leaf_numbers[first_row.index() + index];
      std::vector<NodeId> merged(tree.size(), CallTree::root);
      for (size_t index = 1; index < tree.size(); ++index)
        merged[index] = callee(merged[tree[NodeId(index)].caller.index()], tree[NodeId(index)].row);
      for (const StackEnd& end : tree.ends()) add(merged[end.node.index()], end);
    }
  }

  std::vector<StackFrame> list() const {
    const Adjacency callees(nodes_.size(), nodes_.size(),
                            [&](size_t node) { return nodes_[node].caller.index(); });
    std::vector<StackFrame> frames;
    frames.reserve(nodes_.size());
    std::vector<uint32_t> pending = {CallTree::root.index()};
    while (!pending.empty()) {
      const uint32_t node = pending.back();
      pending.pop_back();
      if (nodes_[node].caller) frames.push_back(nodes_[node].frame);
      const auto first = pending.insert(pending.end(), callees[node].begin(), callees[node].end());
      std::sort(first, pending.end(),
                [&](uint32_t a, uint32_t b) { return nodes_[a].frame.row > nodes_[b].frame.row; });
    }
    return frames;
  }

 private:
  struct Node {
    NodeId caller;
    StackFrame frame;
  };

  // A chain may be empty, or start after the sampled instruction.
  void add(NodeId node, const StackEnd& end) {
    NodeId outer = node;
    while (outer != CallTree::root && nodes_[outer.index()].frame.row != positions_[end.row.index()])
      outer = nodes_[outer.index()].caller;
    if (outer == CallTree::root) node = callee(node, end.row);
    nodes_[node.index()].frame.cost += end.cost;
  }

  NodeId callee(NodeId caller, RowId row) {
    const NodeId node = callees_.find_or_add(caller, positions_[row.index()], NodeId(nodes_.size()));
    if (node.index() == nodes_.size())
      nodes_.push_back(
          {caller,
           {caller == CallTree::root ? 0 : nodes_[caller.index()].frame.depth + 1, positions_[row.index()]}});
    return node;
  }

  std::vector<uint32_t> positions_;  // in the table's order, by the present shard's row
  std::vector<Node> nodes_ = {{}};
  ChildIndex<NodeId> callees_;
};

}  // namespace

std::vector<StackFrame> list_stacks(const Table& table) { return StackLister(table).list(); }

}  // namespace perfsift::report
