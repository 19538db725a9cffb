#pragma once

#include <array>
#include <optional>
#include <vector>

#include "report/graph.h"

namespace perfsift::report {

// What one event cost in one row.
struct Costs {
  Cost self;
  Cost children;
};

// The rows of one event, or of a group with a column for each event.
class Table {
 public:
  // `entries` are the profile's for each of `events`. `plan` and `classifier` must outlive it.
  Table(const profile::Profile& profile, const Plan& plan, const Classifier& classifier,
        std::vector<profile::EventId> events, std::span<const std::span<const uint32_t>> entries);

  const std::vector<profile::EventId>& events() const { return events_; }
  // `event` is an index into events(), here and below. This is 100%.
  Cost total(size_t event) const { return totals_[event]; }

  // The rows to show under `parent`, in order. In a flat report all are under Rows::root.
  std::span<const RowId> rows_under(RowId parent) const;
  bool is_leaf(RowId row) const { return rows_[row].depth == plan_->keys.size(); }
  // In a hierarchy, the index of the row's key.
  size_t level_of(RowId row) const { return rows_[row].depth - 1; }
  // `key` is at most level_of(row).
  sort::ValueId value_id(RowId row, size_t key) const { return rows_.value_id(row, key); }
  const sort::Value& value(RowId row, size_t key) const {
    return classifier_->column(key)[value_id(row, key)];
  }
  const Costs& costs(RowId row, size_t event) const { return costs_[event][row.index()]; }
  // The cost that orders rows and that limits apply to: with children if the report has those.
  Cost rank_cost(RowId row, size_t event) const {
    return plan_->children ? costs(row, event).children : costs(row, event).self;
  }
  // Fetches what the rows show into the cache. Sorted rows lie all over memory.
  void prefetch(std::span<const RowId> rows) const;
  // A period for the figures that are shares.
  uint64_t figure(RowId row, size_t event, Figure figure) const;
  // A sample or a call that belongs to the row. Its frame is the same in every run.
  const Origin& origin(RowId row) const { return rows_[row].origin; }

  // For the first event's graphs under leaf rows; empty if the report has none.
  std::optional<GraphMaker> graph_maker() const;
  // The first event's stacks. Only for a report with children costs.
  const CallTree& call_tree() const { return *tree_; }

 private:
  void add_event(const profile::Profile& profile, size_t event, std::span<const uint32_t> entries);
  void roll_up();
  bool is_shown(RowId row) const;
  void arrange();

  const Plan* plan_;
  const Classifier* classifier_;
  std::vector<profile::EventId> events_;
  std::vector<Cost> totals_;
  Rows rows_;
  std::vector<std::vector<Costs>> costs_;  // by event and row
  std::vector<std::vector<std::array<uint64_t, 6>>>
      by_mode_;  // periods by event, row and CpuMode; only if needed
  std::optional<CallTree> tree_;
  std::vector<RowId> shown_;  // by parent, then in order
};

}  // namespace perfsift::report
