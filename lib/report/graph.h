#pragma once

#include <vector>

#include "report/call_tree.h"

namespace perfsift::report {

struct GraphNode {
  sort::ValueId label;  // in Classifier::labels()
  FrameId frame;        // for a caller, at a call
  FrameId call_site;    // where the function that calls this one does so
  uint32_t depth = 0;
  Cost cost;
  Cost onward;  // the part of `cost` that goes on to further frames, shown or not
};

// The call graph under one row, without what is under the threshold. Each node is followed by those
// beneath it, the costliest first.
struct Graph {
  std::vector<GraphNode> nodes;
  Cost cost;  // of all chains, shown or not
};

// Keep one for each thread.
class GraphMaker {
 public:
  explicit GraphMaker(const Classifier& classifier) : schema_(classifier.schema()), classifier_(classifier) {}

  // `cost` is the row's, with its children's if the report has those. `total` is 100%.
  Graph make(const CallTree& tree, RowId row, Cost cost, Cost total);

 private:
  // A place in the tree that a graph node stands for.
  struct Cursor {
    sort::ValueId label;
    NodeId node;
    FrameId frame;
    bool follows_own = false;  // going down: along the row's own samples, not along the others
    Cost cost;
  };
  struct Branch {
    GraphNode node;
    size_t first = 0;  // of its cursors
    size_t end = 0;
    size_t siblings_end = 0;  // when its turn comes, the cursors from here on are spent
  };

  void mark_own_paths(RowId row);
  void start_downward(RowId row);
  void start_upward(RowId row);
  void start_focused(RowId row);
  void step(Cursor from);
  void step_down(NodeId from, bool follows_own);
  void add_cursor(NodeId node, FrameId frame, Cost cost, bool follows_own = false);
  bool is_skipped(NodeId node) const;
  Cost branch_out(size_t first, uint32_t depth, double least_period);

  const CallTree* tree_ = nullptr;
  const Schema& schema_;
  const Classifier& classifier_;

  std::vector<Cost> own_;  // by node: the cost of the row's own samples that pass through it
  std::vector<NodeId> marked_;
  std::vector<Cursor> cursors_;
  std::vector<Branch> pending_;
};

}  // namespace perfsift::report
