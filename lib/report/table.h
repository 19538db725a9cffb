#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "report/graph.h"
#include "report/shard.h"

namespace perfsift::report {

// The rows that are shown of one event, or of a group with a column for each event.
class Table {
 public:
  // The first event's stacks in one shard. They call its rows by the shard's own ids.
  struct Stacks {
    CallTree tree;
    RowId first_row;               // the shard's rows follow each other in the table
    std::vector<RowId> shard_ids;  // of those
  };

  // `totals` are 100% of each of `events`. `classifier` must outlive it.
  Table(const Classifier& classifier, std::vector<profile::EventId> events, std::vector<Cost> totals);

  // Threads may add shards at once.
  void add(Shard shard);

  // In place of a shard that has rows, all of them under the percent limit.
  void add_hidden_rows();

  // Whether a row with that cost of an event is within the percent limit.
  bool shows(Cost cost, size_t event) const;

  // After the last shard, once the classifier has the texts of the rows' values.
  void arrange(const Workers& workers);

  const std::vector<profile::EventId>& events() const { return events_; }

  // `event` is an index into events(), here and below. This is 100%.
  Cost total(size_t event) const { return totals_[event]; }

  // Row ids count up to it, in an order that varies from run to run.
  size_t size() const { return rows_.size(); }

  // Whether it would have any rows without a percent limit.
  bool has_any_row() const { return has_any_row_; }

  // In the order of the text, each before those under it.
  std::span<const RowId> rows() const { return ordered_; }

  bool is_leaf(RowId row) const { return depth_of(row) == schema_.keys.size(); }

  // In a hierarchy, the index of the row's key.
  size_t level_of(RowId row) const { return depth_of(row) - 1; }

  // `key` is at most level_of(row).
  sort::ValueId value_id(RowId row, size_t key) const { return classifier_.column(key).of(origin(row)); }
  const sort::Value& value(RowId row, size_t key) const {
    return classifier_.column(key)[value_id(row, key)];
  }

  Cost self(RowId row, size_t event) const { return cost_at(figures_of(row, event)); }

  // With all that the row calls, if the report has children costs. It orders rows, and limits apply to it.
  Cost inclusive(RowId row, size_t event) const {
    return cost_at(figures_of(row, event) + (schema_.children ? 2 : 0));
  }

  // A period for the figures that are shares.
  uint64_t figure(RowId row, size_t event, Figure figure) const {
    return figures_of(row, event)[place_of(figure)];
  }

  // Rows with the same number have the same figures.
  uint32_t figures_number(RowId row) const { return rows_[row.index()].figures; }

  // A sample or a call that belongs to the row. Its frame is the same in every run.
  const Origin& origin(RowId row) const { return rows_[row.index()].origin; }

  // Sets the marks of a key's values that its rows have.
  void mark_values(size_t key, std::span<uint8_t> is_shown, const Workers& workers) const;

  // For a loop that is about to write these. Rows and their texts are in no order in memory.
  void prefetch(std::span<const RowId> rows) const;

  bool may_have_graph(RowId row) const {
    return is_leaf(row) && schema_.may_have_graph(inclusive(row, 0), totals_[0]);
  }

  // Of the first event, for a row that may have one.
  Graph graph_of(RowId row, GraphMaker& maker) const;

  // Of all shards if the schema lists stacks, else of those with graphs.
  std::span<const Stacks> stacks() const { return stacks_; }

 private:
  struct StoredRow {
    Origin origin;
    uint32_t figures = 0;  // which of the distinct ones
  };
  struct Nesting {
    RowId parent;
    uint32_t depth = 0;
  };

  size_t depth_of(RowId row) const {
    return nestings_.empty() ? schema_.keys.size() : nestings_[row.index()].depth;
  }
  static Cost cost_at(const uint64_t* figures) { return {figures[0], figures[1]}; }
  const uint64_t* figures_of(RowId row, size_t event) const {
    return &figures_[(rows_[row.index()].figures * events_.size() + event) * figures_per_event_];
  }
  size_t place_of(Figure figure) const;
  void put_children_after_parents();

  const Classifier& classifier_;
  const Schema& schema_;
  std::vector<profile::EventId> events_;
  std::vector<Cost> totals_;

  size_t figures_per_event_;
  bool shows_empty_steps_;

  std::mutex mutex_;
  bool has_any_row_ = false;
  // A deque grows without a copy, and leaves no room unused.
  std::deque<StoredRow> rows_;
  std::deque<Nesting> nestings_;  // only in a hierarchy
  // For each event: the own cost, the children cost and the metrics' sums. Where rows are many, most have
  // a sample or two and the same figures, so a shard's rows share them.
  std::vector<uint64_t> figures_;
  std::vector<Stacks> stacks_;  // in the order of their rows
  std::vector<RowId> ordered_;
};

}  // namespace perfsift::report
