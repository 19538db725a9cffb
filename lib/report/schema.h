#pragma once

#include <variant>
#include <vector>

#include "query/plan.h"
#include "report/options.h"

namespace perfsift::report {

// A column of costs: one of the profile's own, or a metric beside it.
enum class CostColumn : uint8_t { Children, Self, Samples, Period };
using Figure = std::variant<CostColumn, const profile::Metric*>;

struct FigureInfo {
  Figure figure;
  std::string_view name;  // in -s and -F
  std::string_view heading;
  std::string_view help;
  bool is_share = false;
};

std::vector<FigureInfo> all_figures();
FigureInfo info_of(Figure figure);

// A figure, or the index of a key in Schema::keys.
using Field = std::variant<Figure, size_t>;

// A report's options, settled for particular recordings: its keys, its columns and their order.
struct Schema {
  bool shows(Figure figure) const;
  bool counts_branches() const { return plan.counts_branches(); }
  // Whether a step of time without samples has a row too.
  bool shows_empty_steps() const;

  // What a branch must cost to be in the graph of a row. A fractal graph has a threshold at each branching
  // instead.
  double least_graph_period(profile::Cost row, profile::Cost total) const;

  // A quick test that most rows fail.
  bool may_have_graph(profile::Cost row, profile::Cost total) const {
    return graphs && static_cast<double>(row.period) >= least_graph_period(row, total);
  }

  // The options that leave out samples, frames or rows, apart from --percent-limit.
  std::vector<std::string> filters() const;

  // Whether list_stacks() may be called.
  bool lists_stacks() const;

  // The index of the key with that name.
  std::optional<size_t> find_key(std::string_view name) const;

  Options options;
  query::Plan plan;                    // to load the profile with; its metrics are those of the columns
  std::vector<const sort::Key*> keys;  // what tells rows apart; with --hierarchy, the levels
  std::vector<Field> columns;
  std::vector<Field> order;
  bool children = false;
  bool graphs = false;
  GraphOptions::Order graph_order = GraphOptions::Order::CalleeFirst;
  double graph_threshold = 0;
};

// Throws OnlyPerfHas for a key that make_schema() would find to be perf's alone, were no tracepoint to have a
// field of that name.
void refuse_keys_of_perf(const Options& options);

// Adds the report's needs to `plan`. `inputs` must outlive the schema. Throws Error for an unknown key, or
// one that needs what the inputs did not record.
Schema make_schema(Options options, query::Plan plan, query::Inputs& inputs);

}  // namespace perfsift::report
