#include "export/flame_graph.h"

#include "base/json.h"
#include "export/flame_page.h"

namespace perfsift::exports {
namespace {

constexpr std::string_view data_mark = "{/*data*/}";

// Inside a script element, only '<' can end the element or start a comment.
void write_in_script(std::string_view json, Output& output) {
  for (size_t next = 0; (next = json.find('<')) != std::string_view::npos; json.remove_prefix(next + 1)) {
    output.write(json.substr(0, next));
    output.write("\\u003c");
  }
  output.write(json);
}

}  // namespace

size_t hash_value(const FlameGraph::Label& label) {
  return hash_mix(Hash<std::string>()(label.name), Hash<std::string>()(label.binary));
}

FlameGraph::FlameGraph(std::string title, bool is_time) : title_(std::move(title)), is_time_(is_time) {
  boxes_.push_back({root, labels_.intern({"all"})});
}

FlameGraph::BoxId FlameGraph::callee(BoxId caller, LabelId label) {
  const BoxId box = callees_.find_or_add(caller, label.index(), BoxId(boxes_.size()));
  if (box.index() == boxes_.size()) boxes_.push_back({caller, label});
  return box;
}

void FlameGraph::add(BoxId box, Cost cost, Side side, double scale) {
  Amount& own = boxes_[box.index()].own[static_cast<size_t>(side)];
  own.period += static_cast<double>(cost.period) * scale;
  own.samples += static_cast<double>(cost.samples) * scale;
  compares_ |= side == Side::Before;
}

void FlameGraph::add(const Stacks& stacks, const Series& series) {
  std::vector<LabelId> labels(stacks.code().site_count());
  std::vector<std::pair<ThreadId, BoxId>> boxes(stacks.calls().size());  // for the last thread to get there
  std::vector<CallId> missing;
  ThreadId thread;
  BoxId thread_box;
  for (const Sample& sample : series.samples) {
    if (std::exchange(thread, sample.thread) != sample.thread)
      thread_box = callee(root, Label{stacks[thread].comm});
    CallId known = sample.stack;
    for (; known && boxes[known.index()].first != thread; known = stacks[known].caller)
      missing.push_back(known);
    BoxId box = known ? boxes[known.index()].second : thread_box;
    for (; !missing.empty(); missing.pop_back()) {
      const Function& function = stacks.function_of(missing.back());
      LabelId& label = labels[stacks[missing.back()].site.index()];
      if (!label) label = labels_.intern({function.name, printable(function.binary), function.kind});
      box = callee(box, label);
      boxes[missing.back().index()] = {thread, box};
    }
    add(box, sample.cost);
  }
}

std::string FlameGraph::json() const {
  const auto costs = [&](Side side) {
    const auto own = [side](const Node& box) { return box.own[static_cast<size_t>(side)]; };
    return fmt::format(R"({{"periods":{},"samples":{}}})",
                       json_array(boxes_, [&](const Node& box) { return own(box).period; }),
                       json_array(boxes_, [&](const Node& box) { return own(box).samples; }));
  };
  const auto label_json = [](const Label& label) {
    return fmt::format("[{},{},{}]", json_string(label.name), json_string(label.binary),
                       static_cast<int>(label.kind));
  };
  return fmt::format(
      R"({{"title":{},"isTime":{},"labels":{},"callers":{},"labelOf":{},"after":{},"before":{}}})",
      json_string(title_), is_time_, json_array(labels_.values(), label_json),
      json_array(boxes_, [](const Node& box) { return box.caller.index(); }),
      json_array(boxes_, [](const Node& box) { return box.label.index(); }), costs(Side::After),
      compares_ ? costs(Side::Before) : "null");
}

void write_flame_page(std::string_view title, std::span<const FlameGraph> graphs, Output& output) {
  const size_t mark = flame_page().find(data_mark);
  output.write(flame_page().substr(0, mark));
  write_in_script(fmt::format(R"({{"title":{},"graphs":{}}})", json_string(title),
                              json_array(graphs, [](const FlameGraph& graph) { return graph.json(); })),
                  output);
  output.write(flame_page().substr(mark + data_mark.size()));
}

void write_flame_page(std::string_view title, const Stacks& stacks, Output& output) {
  std::vector<FlameGraph> graphs;
  for (const Series& series : stacks.series())
    graphs.emplace_back(series.name, series.is_time).add(stacks, series);
  write_flame_page(title, graphs, output);
}

}  // namespace perfsift::exports
