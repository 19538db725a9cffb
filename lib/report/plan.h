#pragma once

#include <span>
#include <variant>

#include "report/options.h"
#include "sort/key.h"

namespace perfsift::report {

// A column of costs.
enum class Figure : uint8_t { Children, Self, Kernel, User, GuestKernel, GuestUser, Samples, Period };

struct FigureName {
  std::string_view name;  // in -s and -F
  std::string_view heading;
  std::string_view help;
};
// By Figure.
std::span<const FigureName> figure_names();

// A figure, or the index of a key in Plan::keys.
using Field = std::variant<Figure, size_t>;

// The options, settled for particular recordings.
struct Plan {
  bool shows(Figure figure) const;
  // Those that it shows of the figures that split the cost by CPU mode.
  std::vector<Figure> mode_figures() const;
  // What a branch must cost to be in the graph of a row. A fractal graph has a threshold at each branching
  // instead.
  double least_graph_period(profile::Cost row, profile::Cost total) const;
  // A quick test that most rows fail.
  bool may_have_graph(profile::Cost row, profile::Cost total) const {
    return static_cast<double>(row.period) >= least_graph_period(row, total);
  }
  // They are dear to find, and matter only where a frame's function or line does.
  bool needs_inlined_frames() const;
  // For LoadOptions::trace_fields.
  std::vector<std::string> trace_fields() const;
  // The index of the key with that name.
  std::optional<size_t> find_key(std::string_view name) const;

  Options options;
  std::vector<const sort::Key*> keys;  // what tells rows apart; with --hierarchy, the levels
  std::vector<Field> columns;
  std::vector<Field> order;
  bool children = false;
  bool graphs = false;
  GraphOptions::Order graph_order = GraphOptions::Order::CalleeFirst;
  double graph_threshold = 0;
  profile::Dimensions dimensions;  // what the profile must be loaded with
};

// `keys` must outlive the plan. Throws Error for an unknown key, or one that needs what `events` did not
// record.
Plan make_plan(Options options, const sort::Keys& keys, std::span<const perfdata::Event> events,
               std::string_view input_name);

}  // namespace perfsift::report
