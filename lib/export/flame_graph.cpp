#include "export/flame_graph.h"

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

void FlameGraph::write(JsonWriter& json) const {
  const auto write_column = [&](const auto& name, const auto& value_of) {
    json.key(name).begin_array();
    for (const Node& box : boxes_) json.value(value_of(box));
    json.end_array();
  };
  const auto write_costs = [&](const auto& name, Side side) {
    json.key(name).begin_object();
    write_column("periods", [side](const Node& box) { return box.own[static_cast<size_t>(side)].period; });
    write_column("samples", [side](const Node& box) { return box.own[static_cast<size_t>(side)].samples; });
    json.end_object();
  };
  json.begin_object().member("title", title_).member("isTime", is_time_).key("labels").begin_array();
  for (const Label& label : labels_.values())
    json.begin_array().value(label.name).value(label.binary).value(static_cast<int>(label.kind)).end_array();
  json.end_array();
  write_column("callers", [](const Node& box) { return box.caller.index(); });
  write_column("labelOf", [](const Node& box) { return box.label.index(); });
  write_costs("after", Side::After);
  if (compares_) {
    write_costs("before", Side::Before);
  } else {
    json.member("before", std::nullopt);
  }
  json.end_object();
}

void write_flame_page(std::string_view title, std::span<const FlameGraph> graphs,
                      std::span<const std::string> warnings, Output& output) {
  std::string data;
  JsonWriter json(data);
  json.begin_object().member("title", title).key("warnings").array(warnings).key("graphs").begin_array();
  for (const FlameGraph& graph : graphs) graph.write(json);
  json.end_array().end_object();

  const size_t mark = flame_page().find(data_mark);
  output.write(flame_page().substr(0, mark));
  write_in_script(data, output);
  output.write(flame_page().substr(mark + data_mark.size()));
}

void write_flame_page(std::string_view title, const Stacks& stacks, Output& output) {
  std::vector<FlameGraph> graphs;
  for (const Series& series : stacks.series())
    graphs.emplace_back(series.name, series.is_time).add(stacks, series);
  write_flame_page(title, graphs, stacks.warnings(), output);
}

}  // namespace perfsift::exports
