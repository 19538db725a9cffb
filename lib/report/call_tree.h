#pragma once

#include <span>
#include <vector>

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

// Samples that end in one node and have their own cost in one row.
struct CallTip {
  NodeId node;
  RowId row;
  Cost cost;
};

// Lists of numbers, one for each index below some count.
class Adjacency {
 public:
  Adjacency() = default;
  // Puts each item below `items` in the list that `list_of` names, or in none if that is UINT32_MAX.
  Adjacency(size_t lists, size_t items, FunctionRef<uint32_t(size_t item)> list_of);

  std::span<const uint32_t> operator[](size_t list) const {
    if (list + 1 >= starts_.size()) return {};
    return std::span(items_).subspan(starts_[list], starts_[list + 1] - starts_[list]);
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> items_;
};

// One event's stacks, with inlined frames spelt out and with frames that have the same row and label merged.
class CallTree {
 public:
  static constexpr NodeId root{0};

  // An entry of the profile with the row that has its own cost.
  struct Leaf {
    const profile::Entry* entry;
    RowId row;
  };

  // Adds the rows of callers to `rows`.
  CallTree(const profile::Profile& profile, const Plan& plan, const Classifier& classifier,
           std::vector<Leaf> leaves, Rows& rows);

  size_t size() const { return nodes_.size(); }
  const CallNode& operator[](NodeId node) const { return nodes_[node.index()]; }
  std::span<const uint32_t> callees_of(NodeId node) const { return callees_[node.index()]; }
  std::span<const uint32_t> nodes_of(RowId row) const { return nodes_by_row_[row.index()]; }
  std::span<const uint32_t> tips_of(RowId row) const { return tips_by_row_[row.index()]; }
  std::span<const CallTip> tips() const { return tips_; }

  // By row: the cost of the samples that have the row as their own or anywhere in their stack, each once.
  const std::vector<Cost>& children_costs() const { return children_costs_; }

 private:
  class Builder;
  void add_up_children(const Rows& rows, bool all_levels);

  std::vector<CallNode> nodes_ = {{}};
  std::vector<CallTip> tips_;
  Adjacency callees_;
  Adjacency nodes_by_row_;
  Adjacency tips_by_row_;
  std::vector<Cost> children_costs_;
};

}  // namespace perfsift::report
