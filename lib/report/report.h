#pragma once

#include <vector>

#include "report/table.h"

namespace perfsift::report {

// A part of a report to show alone: the samples of a thread, and the rows of a binary. An empty member
// keeps all.
struct Zoom {
  std::optional<int32_t> thread;
  std::string binary;  // the short name

  bool keeps(const profile::Context& context) const { return !thread || context.tid == *thread; }
  bool operator==(const Zoom&) const = default;
};

// A profile, sorted into rows: what every format of `report` shows.
class Report {
 public:
  // `profile` was loaded with plan.dimensions, and must outlive the report.
  // Throws Error if the plan's focus matches no function.
  Report(const profile::Profile& profile, Plan plan, const Workers& workers);
  // It has the same tables as `whole`, which must outlive it, and takes over its names.
  Report(const Report& whole, Zoom zoom);
  Report(const Report&) = delete;

  const profile::Profile& profile() const { return profile_; }
  const Plan& plan() const { return plan_; }
  const Zoom& zoom() const { return zoom_; }
  const Classifier& classifier() const { return classifier_; }
  // One for each event or group that has samples.
  const std::vector<Table>& tables() const { return tables_; }

  // Why the filters have left no rows, with the nearest names; empty if there are rows, or no samples at all.
  std::string explain_emptiness() const;

  // Gives the table's rows in the order of the text, each before those under it. `graph` may be empty.
  void for_each_row(const Table& table, FunctionRef<void(RowId row, const Graph& graph)> visit) const;

 private:
  void make_tables();
  void check_focus() const;

  const profile::Profile& profile_;
  Plan plan_;
  Zoom zoom_;
  Workers workers_;
  Classifier classifier_;
  std::vector<Table> tables_;
};

// The rows that the table shows, each before those under it.
std::vector<RowId> rows_in_order(const Table& table);

}  // namespace perfsift::report
