#include "report/graph.h"

#include <algorithm>

namespace perfsift::report {
namespace {

// What fits one screen, unless --depth asks for something else.
constexpr uint32_t focus_levels = 3;
constexpr size_t focus_nodes = 20;

// Keeps the costliest nodes. A caller costs no less than a node beneath it, so they stay connected.
void keep_costliest(std::vector<GraphNode>& nodes) {
  if (nodes.size() <= focus_nodes) return;
  const auto rank = [&](const GraphNode& node) {
    return std::tuple{node.depth > 0, ~node.cost.period, node.depth, &node};
  };
  std::vector<decltype(rank(nodes[0]))> ranks(nodes.size());
  std::ranges::transform(nodes, ranks.begin(), rank);
  std::ranges::nth_element(ranks, ranks.begin() + focus_nodes);
  std::vector<GraphNode> kept;
  std::ranges::copy_if(nodes, std::back_inserter(kept),
                       [&](const GraphNode& node) { return rank(node) < ranks[focus_nodes]; });
  nodes = std::move(kept);
}

}  // namespace

Graph GraphMaker::make(const CallTree& tree, RowId row, Cost cost, Cost total) {
  tree_ = &tree;
  const bool is_focused = schema_.options.focus != Focus::None;
  const double least_period = schema_.least_graph_period(cost, total);
  own_.resize(std::max(own_.size(), tree.size()));
  for (const NodeId node : marked_) own_[node.index()] = {};
  marked_.clear();
  cursors_.clear();
  if (is_focused) {
    start_focused(row);
  } else if (schema_.graph_order == GraphOptions::Order::CallerFirst) {
    start_downward(row);
  } else {
    start_upward(row);
  }

  Graph graph{.cost = branch_out(0, 0, least_period)};
  while (!pending_.empty()) {
    const Branch branch = pending_.back();
    pending_.pop_back();
    GraphNode& node = graph.nodes.emplace_back(branch.node);
    if (is_focused && node.depth + 1 == schema_.options.focus_depth.value_or(focus_levels)) continue;
    cursors_.resize(branch.siblings_end);
    for (size_t index = branch.first; index < branch.end; ++index) step(cursors_[index]);
    node.onward = branch_out(branch.siblings_end, node.depth + 1, least_period);
  }
  if (is_focused && !schema_.options.focus_depth) keep_costliest(graph.nodes);
  return graph;
}

void GraphMaker::mark_own_paths(RowId row) {
  for (const uint32_t index : tree_->ends_of(row)) {
    const StackEnd& end = tree_->ends()[index];
    for (NodeId node = end.node; node; node = (*tree_)[node].caller) {
      if (own_[node.index()].samples == 0) marked_.push_back(node);
      own_[node.index()] += end.cost;
    }
  }
}

// As in perf: the row's own samples with their whole chains, and beside them all that the row calls.
void GraphMaker::start_downward(RowId row) {
  mark_own_paths(row);
  step_down(CallTree::root, true);
  for (const uint32_t index : tree_->nodes_of(row))
    if (const CallNode& node = (*tree_)[NodeId(index)]; !node.recursion)
      add_cursor(NodeId(index), node.frame, node.cost - own_[index]);
}

// Each sample from its innermost frame in the row outward.
void GraphMaker::start_upward(RowId row) {
  for (const uint32_t index : tree_->ends_of(row))
    if (const StackEnd& end = tree_->ends()[index]; end.node != CallTree::root)
      add_cursor(end.node, (*tree_)[end.node].frame, end.cost);
  const std::span<const uint32_t> nodes = tree_->nodes_of(row);
  if (nodes.empty()) return;
  mark_own_paths(row);
  std::vector<Cost> costs(nodes.size());
  for (size_t position = 0; position < nodes.size(); ++position) {
    const CallNode& node = (*tree_)[NodeId(nodes[position])];
    costs[position] = node.cost - own_[nodes[position]];
    if (!node.recursion) continue;
    Cost& outer =
        costs[static_cast<size_t>(std::ranges::lower_bound(nodes, node.recursion.index()) - nodes.begin())];
    outer = outer - costs[position];
  }
  for (size_t position = 0; position < nodes.size(); ++position)
    add_cursor(NodeId(nodes[position]), (*tree_)[NodeId(nodes[position])].frame, costs[position]);
}

// From the outermost frames of the row, so that a recursive function is not its own caller.
void GraphMaker::start_focused(RowId row) {
  for (const uint32_t index : tree_->nodes_of(row))
    if (const CallNode& node = (*tree_)[NodeId(index)]; !node.recursion)
      step({.node = NodeId(index), .cost = node.cost});
}

void GraphMaker::step(Cursor from) {
  if (schema_.graph_order == GraphOptions::Order::CallerFirst) {
    step_down(from.node, from.follows_own);
    return;
  }
  NodeId node = from.node;
  while (is_skipped((*tree_)[node].caller)) node = (*tree_)[node].caller;
  if ((*tree_)[node].caller != CallTree::root)
    add_cursor((*tree_)[node].caller, (*tree_)[node].call_site, from.cost);
}

void GraphMaker::step_down(NodeId from, bool follows_own) {
  for (const uint32_t index : tree_->callees_of(from)) {
    const CallNode& callee = (*tree_)[NodeId(index)];
    if (is_skipped(NodeId(index))) {
      step_down(NodeId(index), follows_own);
    } else {
      add_cursor(NodeId(index), callee.frame, follows_own ? own_[index] : callee.cost - own_[index],
                 follows_own);
    }
  }
}

void GraphMaker::add_cursor(NodeId node, FrameId frame, Cost cost, bool follows_own) {
  if (cost.samples > 0) cursors_.push_back({(*tree_)[node].label, node, frame, follows_own, cost});
}

// The few levels around a focused function are spent on real calls.
bool GraphMaker::is_skipped(NodeId node) const {
  return schema_.options.focus != Focus::None && node != CallTree::root &&
         classifier_.profile().frames[(*tree_)[node].frame].is_inlined;
}

// Makes a branch of the cursors from `first` on that share a label, and returns the cost of all.
Cost GraphMaker::branch_out(size_t first, uint32_t depth, double least_period) {
  const std::span<Cursor> fresh = std::span(cursors_).subspan(first);
  if (!std::ranges::is_sorted(fresh, {}, &Cursor::label)) std::ranges::sort(fresh, {}, &Cursor::label);
  const size_t known = pending_.size();
  Cost all;
  std::tuple<Cost, uint32_t, uint32_t> costliest;
  for (size_t index = first; index < cursors_.size(); ++index) {
    const Cursor& cursor = cursors_[index];
    if (index == first || cursor.label != cursors_[index - 1].label) {
      pending_.push_back({{.label = cursor.label, .depth = depth}, index, index, cursors_.size()});
      costliest = {};
    }
    Branch& branch = pending_.back();
    if (const std::tuple rank{cursor.cost, ~cursor.frame.index(), ~(*tree_)[cursor.node].call_site.index()};
        rank > costliest) {
      costliest = rank;
      branch.node.frame = cursor.frame;
      branch.node.call_site = (*tree_)[cursor.node].call_site;
    }
    branch.node.cost += cursor.cost;
    ++branch.end;
    all += cursor.cost;
  }

  if (schema_.options.graph.mode == GraphOptions::Mode::Fractal)
    least_period = static_cast<double>(all.period) * schema_.graph_threshold / 100;
  const auto added = pending_.begin() + static_cast<ptrdiff_t>(known);
  pending_.erase(std::remove_if(added, pending_.end(),
                                [&](const Branch& branch) {
                                  return static_cast<double>(branch.node.cost.period) < least_period;
                                }),
                 pending_.end());
  std::sort(pending_.begin() + static_cast<ptrdiff_t>(known), pending_.end(),
            [&](const Branch& a, const Branch& b) {
              return a.node.cost != b.node.cost
                         ? a.node.cost < b.node.cost
                         : classifier_.labels().rank(a.node.label) > classifier_.labels().rank(b.node.label);
            });
  return all;
}

}  // namespace perfsift::report
