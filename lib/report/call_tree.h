#pragma once

#include <span>
#include <vector>

#include "base/adjacency.h"
#include "report/rows.h"

namespace perfsift::report {

using profile::Cost;
using NodeId = Id<struct CallNode>;

struct CallNode {
  NodeId caller;  // comes earlier; none for the root, which is above all stacks
  RowId row;      // none if the frame is filtered out, or the report has no children costs
  sort::ValueId label;
  FrameId frame;      // one of those that it stands for
  FrameId call_site;  // one of the caller's through which it was reached
  NodeId recursion;   // the nearest caller with the same row
  Cost cost;          // with its callees'
};

// Samples that end in one node and have their own cost in one row, or in none.
struct StackEnd {
  NodeId node;
  RowId row;
  Cost cost;
};

// One event's stacks, with inlined frames spelt out and with frames that have the same row and label merged.
class CallTree {
 public:
  static constexpr NodeId root{0};

  // An entry of the profile with the row that has its own cost.
  struct Leaf {
    uint32_t entry;
    RowId row;
  };

  // Tables as large as the profile, which a thread keeps from one tree to the next.
  struct Scratch {
    // What a frame or a stack came to. It holds while the stamp is the current one.
    struct Memo {
      uint32_t stamp = 0;
      uint32_t result = 0;
    };

    uint32_t stamp = 0;
    std::vector<Memo> by_frame;
    std::vector<Memo> by_stack;
  };

  // Adds the rows of callers to `rows`.
  CallTree(const Classifier& classifier, std::vector<Leaf> leaves, Rows& rows, Scratch& scratch);

  // By row: the cost of the samples that have the row as their own or anywhere in their stack, each once.
  // It also finds each node's recursion.
  std::vector<Cost> add_up_children(const Rows& rows);

  // Graphs need this. It gives the nodes their costs, and makes the three lists below.
  void index_by_row(size_t row_count);

  size_t size() const { return nodes_.size(); }
  const CallNode& operator[](NodeId node) const { return nodes_[node.index()]; }
  std::span<const uint32_t> callees_of(NodeId node) const { return callees_[node.index()]; }
  std::span<const uint32_t> nodes_of(RowId row) const { return nodes_by_row_[row.index()]; }
  std::span<const uint32_t> ends_of(RowId row) const { return ends_by_row_[row.index()]; }
  std::span<const StackEnd> ends() const { return ends_; }

 private:
  class Builder;

  std::vector<CallNode> nodes_ = {{}};
  std::vector<StackEnd> ends_;
  Adjacency callees_;
  Adjacency nodes_by_row_;
  Adjacency ends_by_row_;
};

}  // namespace perfsift::report
