#include "export/flame_graph.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "diff/write.h"

namespace perfsift::diff {
namespace {

using exports::FlameGraph;

class FlameBuilder {
 public:
  FlameBuilder(const Matching& matching, const MatchedEvent& event, const Options& options)
      : event_(event), graph_(event.name, event.unit == "nanoseconds") {
    std::optional<size_t> function;
    std::optional<size_t> binary;
    for (size_t key = 0; key < options.keys.size(); ++key) {
      if (options.keys[key]->name == "sym") function = key;
      if (options.keys[key]->name == "dso") binary = key;
    }
    const bool has_frames = matching.has_stacks && function && options.keys.size() == (binary ? 2 : 1);
    for (size_t row = 0; has_frames && row < event.rows.size(); ++row)
      labels_.push_back(row == MatchedEvent::dropped ? FlameGraph::Label()
                                                     : label_of(event.rows[row][*function], binary ? event.rows[row][*binary] : ""));

    const std::span<const MatchedEvent::OfRun> new_runs = std::span(event.runs).subspan(matching.base_runs);
    double new_total = 0;
    for (const MatchedEvent::OfRun& run : new_runs) new_total += total_of(run) / static_cast<double>(new_runs.size());
    for (size_t index = 0; index < event.runs.size(); ++index) {
      const MatchedEvent::OfRun& run = event.runs[index];
      const bool is_base = index < matching.base_runs;
      double scale = (1 + run.sampling.lost_per_kept) / static_cast<double>(is_base ? matching.base_runs : new_runs.size());
      if (options.shares && total_of(run) > 0) scale *= new_total / total_of(run);
      const FlameGraph::Side side = is_base ? FlameGraph::Side::Before : FlameGraph::Side::After;
      graph_.add(FlameGraph::root, {}, side);
      has_frames ? add_stacks(run, side, scale) : add_levels(run, side, scale);
    }
  }

  FlameGraph result() && { return std::move(graph_); }

 private:
  static double total_of(const MatchedEvent::OfRun& run) {
    return static_cast<double>(run.sampling.total.period) * (1 + run.sampling.lost_per_kept);
  }

  // The colours show the change, so the kind of code is left open.
  static FlameGraph::Label label_of(std::string_view function, std::string_view binary) {
    return {printable(function), printable(binary)};
  }

  // A frame that the filters drop leaves its cost to its caller.
  void add_stacks(const MatchedEvent::OfRun& run, FlameGraph::Side side, double scale) {
    std::vector<FlameGraph::BoxId> path = {FlameGraph::root};
    for (const report::StackFrame& frame : run.stacks) {
      path.resize(frame.depth + 1);
      const uint32_t row = run.row_of[frame.row];
      path.push_back(row == MatchedEvent::dropped ? path.back() : graph_.callee(path.back(), labels_[row]));
      if (path.back() != FlameGraph::root) graph_.add(path.back(), frame.cost, side, scale);
    }
  }

  void add_levels(const MatchedEvent::OfRun& run, FlameGraph::Side side, double scale) {
    for (size_t row = 1; row < event_.rows.size(); ++row) {
      if (run.self[row].samples == 0) continue;
      FlameGraph::BoxId box = FlameGraph::root;
      for (const std::string& name : event_.rows[row]) box = graph_.callee(box, label_of(name, ""));
      graph_.add(box, run.self[row], side, scale);
    }
  }

  const MatchedEvent& event_;
  FlameGraph graph_;
  std::vector<FlameGraph::Label> labels_;  // by row
};

}  // namespace

void write_flame_graph(const Matching& matching, const Options& options, Output& output) {
  std::vector<FlameGraph> graphs;
  graphs.reserve(matching.events.size());
  for (const MatchedEvent& event : matching.events) graphs.push_back(FlameBuilder(matching, event, options).result());
  const auto side_name = [&](size_t first, size_t count) {
    return count == 1 ? matching.run_names[first] : fmt::format("{} and {} more", matching.run_names[first], count - 1);
  };
  exports::write_flame_page(printable(fmt::format("From {} to {}", side_name(0, matching.base_runs),
                                        side_name(matching.base_runs, matching.run_names.size() - matching.base_runs))),
                            graphs, output);
}

}  // namespace perfsift::diff
