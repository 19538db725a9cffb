#include "export/flame_graph.h"

#include <fmt/format.h>

#include "base/escape.h"
#include "diff/stable_names.h"
#include "diff/write.h"

namespace perfsift::diff {
namespace {

using exports::FlameGraph;

std::optional<size_t> code_key_index(const Options& options, sort::Kind kind) {
  const auto found = std::ranges::find_if(
      options.keys, [&](const sort::Key* key) { return key->kind == kind && key->part == sort::Part::Code; });
  return found != options.keys.end() ? std::optional(static_cast<size_t>(found - options.keys.begin()))
                                     : std::nullopt;
}

// Merges the runs into a tree of its own first, so that the page does not depend on the order of their rows.
class FlameBuilder {
 public:
  FlameBuilder(const Matching& matching, const MatchedEvent& event, const Options& options, bool shortens)
      : matching_(matching), event_(event), options_(options), shortens_(shortens) {
    const std::optional<size_t> function = code_key_index(options, sort::Kind::Function);
    const std::optional<size_t> binary = code_key_index(options, sort::Kind::Binary);
    if (!matching.has_stacks || !function || options.keys.size() > (binary ? 2 : 1)) {
      for (size_t run = 0; run < event.runs.size(); ++run) add_levels(run);
      return;
    }
    std::vector<Label> labels = {{}};
    for (const Names& names : std::span(event.rows).subspan(1))
      labels.push_back({shown(names, *function), binary ? printable(names[*binary]) : "",
                        exports::CodeKind::Unknown, true});
    for (size_t run = 0; run < event.runs.size(); ++run) add_stacks(run, labels);
  }

  FlameGraph graph() const {
    FlameGraph graph(event_.name, event_.unit == "nanoseconds");
    const std::vector<double> scales = run_scales();
    std::vector<std::pair<size_t, FlameGraph::BoxId>> pending = {{root, FlameGraph::root}};
    while (!pending.empty()) {
      const auto [node, box] = pending.back();
      pending.pop_back();
      for (size_t run = 0; run < scales.size(); ++run)
        graph.add(box, nodes_[node].own[run],
                  run < matching_.base_runs ? FlameGraph::Side::Before : FlameGraph::Side::After,
                  scales[run]);
      for (const auto& [label, callee] : nodes_[node].callees)
        pending.emplace_back(callee, graph.callee(box, label));
    }
    return graph;
  }

 private:
  using Label = FlameGraph::Label;
  static constexpr size_t root = 0;
  struct Node {
    std::vector<Cost> own;  // by run
    std::map<Label, size_t> callees;
  };

  std::string shown(const Names& names, size_t key) const {
    return printable(shortens_ ? folded_name(options_.keys[key]->kind, names[key]) : names[key]);
  }

  size_t callee(size_t caller, const Label& label) {
    const size_t node = nodes_[caller].callees.try_emplace(label, nodes_.size()).first->second;
    if (node == nodes_.size()) nodes_.push_back({std::vector<Cost>(event_.runs.size())});
    return node;
  }

  // A frame that the filters drop leaves its cost to its caller.
  void add_stacks(size_t run, std::span<const Label> labels) {
    std::vector<size_t> path = {root};
    for (const report::StackFrame& frame : event_.runs[run].stacks) {
      path.resize(frame.depth + 1);
      const uint32_t row = event_.runs[run].row_of[frame.row];
      path.push_back(row == MatchedEvent::dropped ? path.back() : callee(path.back(), labels[row]));
      if (path.back() != root) nodes_[path.back()].own[run] += frame.cost;
    }
  }

  void add_levels(size_t run) {
    for (size_t row = 1; row < event_.rows.size(); ++row) {
      const Cost cost = event_.runs[run].self[row];
      if (cost.samples == 0) continue;
      size_t node = root;
      for (size_t key = 0; key < options_.keys.size(); ++key)
        node = callee(node, {.name = shown(event_.rows[row], key),
                             .is_function = options_.keys[key]->kind == sort::Kind::Function});
      nodes_[node].own[run] += cost;
    }
  }

  // By run, the factor that makes each side the mean of its runs. For shares, all runs get the length of the
  // last.
  std::vector<double> run_scales() const {
    const auto length_of = [](const MatchedEvent::OfRun& run) {
      return static_cast<double>(run.sampling.total.period);
    };
    std::vector<double> scales;
    for (const MatchedEvent::OfRun& run : event_.runs) {
      const size_t runs = scales.size() < matching_.base_runs ? matching_.base_runs
                                                              : event_.runs.size() - matching_.base_runs;
      const double scale = options_.shares ? length_of(event_.runs.back()) / std::max(1.0, length_of(run))
                                           : 1 + run.sampling.missing_per_kept();
      scales.push_back(scale / static_cast<double>(runs));
    }
    return scales;
  }

  const Matching& matching_;
  const MatchedEvent& event_;
  const Options& options_;
  bool shortens_;
  std::vector<Node> nodes_ = {{std::vector<Cost>(event_.runs.size())}};
};

}  // namespace

void write_flame_graph(const Matching& matching, const Options& options, const View& view, Output& output) {
  std::vector<FlameGraph> graphs;
  graphs.reserve(matching.events.size());
  for (const MatchedEvent& event : matching.events)
    graphs.push_back(FlameBuilder(matching, event, options, view.shorten).graph());
  const auto side_name = [&](size_t first, size_t count) {
    return count == 1 ? matching.run_names[first]
                      : fmt::format("{} and {} more", matching.run_names[first], count - 1);
  };
  exports::write_flame_page(
      {.title = printable(
           fmt::format("From {} to {}", side_name(0, matching.base_runs),
                       side_name(matching.base_runs, matching.run_names.size() - matching.base_runs))),
       .warnings = exports::as_warnings(matching.warnings)},
      graphs, output);
}

}  // namespace perfsift::diff
