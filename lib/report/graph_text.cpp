#include "report/graph_text.h"

#include <fmt/format.h>

#include "base/text.h"

namespace perfsift::report {
namespace {

using Mode = GraphOptions::Mode;

constexpr size_t graph_margin = 12;

class GraphWriter {
 public:
  GraphWriter(const Report& report, const Table& table, const Graph& graph, bool verbose, GraphLineSink sink)
      : report_(report),
        options_(report.schema().options.graph),
        total_(table.total(0)),
        graph_(graph),
        nodes_(graph.nodes),
        verbose_(verbose),
        sink_(sink) {}

  void write() {
    link_nodes();
    if (options_.mode == Mode::Flat || options_.mode == Mode::Folded) {
      write_chains();
    } else {
      write_tree();
    }
  }

 private:
  static constexpr size_t none = SIZE_MAX;

  struct Links {
    size_t parent = none;
    bool is_last = true;
    Cost shown_onward;
  };
  // Branches that start in one column.
  struct Fork {
    size_t parent;
    size_t prefix_size;
  };

  void link_nodes() {
    links_.resize(nodes_.size());
    std::vector<size_t> path;
    for (size_t index = 0; index < nodes_.size(); ++index) {
      if (nodes_[index].depth < path.size()) links_[path[nodes_[index].depth]].is_last = false;
      path.resize(nodes_[index].depth);
      if (!path.empty()) links_[index].parent = path.back();
      (path.empty() ? shown_at_top_ : links_[path.back()].shown_onward) += nodes_[index].cost;
      path.push_back(index);
    }
  }

  void write_tree() {
    prefix_.assign(graph_margin, ' ');
    size_t index = 0;
    if (nodes_[0].cost == graph_.cost && report_.schema().options.focus == Focus::None && !write_trunk(index))
      return;
    std::vector<Fork> forks;
    size_t branches_at_top = 0;
    for (; index < nodes_.size(); ++index) {
      const size_t parent = links_[index].parent;
      if (parent != none && nodes_[index].cost == nodes_[parent].cost &&
          report_.schema().options.focus == Focus::None) {
        write_frame(index, "");
        continue;
      }
      // Nodes come before their descendants, so a fork that began after this parent has ended.
      for (; !forks.empty() && forks.back().parent + 1 > parent + 1; forks.pop_back())
        close_fork(forks.back());
      if (forks.empty() || forks.back().parent != parent) forks.push_back({parent, prefix_.size()});
      if (forks.size() == 1 && ++branches_at_top > options_.print_limit) break;
      prefix_.resize(forks.back().prefix_size);
      write_branch(index);
    }
    for (; !forks.empty() && index == nodes_.size(); forks.pop_back()) close_fork(forks.back());
    sink_(Row(), nullptr);
  }

  // All chains start alike, so those frames need no share. False if nothing is left to show.
  bool write_trunk(size_t& index) {
    const Schema& schema = report_.schema();
    // The row's line has just named the function.
    const bool repeats_row = schema.keys.size() == 1 && schema.keys[0]->name == "sym" &&
                             options_.label == GraphOptions::Label::Function &&
                             schema.graph_order == GraphOptions::Order::CalleeFirst &&
                             !frame_of(0).is_inlined;
    index = repeats_row ? 1 : 0;
    if (index == nodes_.size() || nodes_[index].cost != graph_.cost) return index < nodes_.size();
    write_line("|");
    write_frame(index++, "---");
    prefix_ += "   ";
    return true;
  }

  void write_branch(size_t index) {
    const size_t parent = links_[index].parent;
    const bool is_last = links_[index].is_last && !has_remainder(parent);
    if (report_.schema().options.focus == Focus::None) write_line("|");
    start_branch(nodes_[index].cost, parent, is_last);
    add_label(index);
    sink_(line_, &nodes_[index]);
    prefix_.append(1, is_last ? ' ' : '|').append(options_.indent - 1, ' ');
    to_names_ = GraphOptions::widest_indent - options_.indent;
  }

  void start_branch(Cost cost, size_t parent, bool is_last) {
    line_.clear();
    line_.add(prefix_).add(is_last ? " --" : "|--");
    add_amount(cost, options_.mode == Mode::Fractal ? onward_of(parent) : total_);
    line_.add("--");
  }

  Cost onward_of(size_t parent) const { return parent == none ? graph_.cost : nodes_[parent].onward; }
  Cost remainder_of(size_t parent) const {
    return onward_of(parent) - (parent == none ? shown_at_top_ : links_[parent].shown_onward);
  }
  bool has_remainder(size_t parent) const {
    return options_.mode == Mode::Fractal && remainder_of(parent).samples > 0;
  }

  void close_fork(const Fork& fork) {
    if (!has_remainder(fork.parent)) return;
    prefix_.resize(fork.prefix_size);
    start_branch(remainder_of(fork.parent), fork.parent, true);
    sink_(line_.add("[...]"), nullptr);
  }

  void write_chains() {
    std::vector<size_t> ends;
    const auto cost_of = [&](size_t end) { return nodes_[end].cost - nodes_[end].onward; };
    for (size_t index = 0; index < nodes_.size(); ++index)
      if (cost_of(index).samples > 0 &&
          percent_of(cost_of(index), total_) >= report_.schema().graph_threshold)
        ends.push_back(index);
    std::ranges::stable_sort(ends, std::greater(), cost_of);
    ends.resize(std::min(ends.size(), options_.print_limit));
    for (const size_t end : ends) {
      std::vector<size_t> chain;
      for (size_t index = end; index != none; index = links_[index].parent) chain.push_back(index);
      std::ranges::reverse(chain);
      line_.clear();
      if (options_.mode == Mode::Flat) line_.add_blanks(graph_margin - 1);
      add_amount(cost_of(end), total_);
      if (options_.mode == Mode::Flat) {
        write_flat(chain);
        continue;
      }
      for (const size_t index : chain) {
        line_.add(index == chain.front() ? " " : ";");
        add_label(index);
      }
      sink_(line_, &nodes_[end]);
    }
  }

  void write_flat(const std::vector<size_t>& chain) {
    sink_(line_, nullptr);
    prefix_.assign(graph_margin + 4, ' ');
    for (const size_t index : chain) write_frame(index, "");
    sink_(Row(), nullptr);
  }

  void write_line(std::string_view text) {
    line_.clear();
    sink_(line_.add(prefix_).add(text), nullptr);
  }

  void write_frame(size_t index, std::string_view lead) {
    line_.clear();
    line_.add(prefix_).add_blanks(to_names_).add(lead);
    add_label(index);
    sink_(line_, &nodes_[index]);
  }

  void add_amount(Cost cost, Cost whole) {
    if (options_.value == GraphOptions::Value::Percent) {
      line_.add(percent_text(percent_of(cost, whole)), style_of_percent(percent_of(cost, whole)));
    } else {
      line_.add(fmt::to_string(options_.value == GraphOptions::Value::Count ? cost.samples : cost.period));
    }
  }

  void add_label(size_t index) {
    const sort::Value& label = report_.classifier().labels()[nodes_[index].label];
    const profile::LocationId location = frame_of(index).location;
    if (verbose_ && can_be_annotated(report_.profile()[location], report_.profile().place(location)))
      line_.add("→ ", Style::Label);
    line_.add(label.text);
    if (label.is_inlined) line_.add(" (inlined)", Style::Faint);
    if (verbose_) line_.add("  ").add(binary_name(report_.profile()[location]), Style::Faint);
  }

  const profile::Frame& frame_of(size_t index) const { return report_.profile().frames[nodes_[index].frame]; }

  const Report& report_;
  const GraphOptions& options_;
  Cost total_;
  const Graph& graph_;
  const std::vector<GraphNode>& nodes_;
  bool verbose_;
  GraphLineSink sink_;
  std::vector<Links> links_;
  Cost shown_at_top_;
  std::string prefix_;
  size_t to_names_ = 0;  // from its end, so that a branch's further frames stand under its first
  Row line_;
};

}  // namespace

void write_graph(const Report& report, const Table& table, const Graph& graph, bool verbose,
                 GraphLineSink sink) {
  if (!graph.nodes.empty()) GraphWriter(report, table, graph, verbose, sink).write();
}

}  // namespace perfsift::report
