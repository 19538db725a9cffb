#include "export/flame_graph.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/escape.h"
#include "base/text.h"
#include "export/brief_name.h"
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

std::vector<std::pair<std::string, std::string>> facts_of(const perfdata::Header& header) {
  std::vector<std::pair<std::string, std::string>> facts;
  const auto add = [&](std::string name, std::vector<std::string> parts, std::string_view separator) {
    std::erase(parts, "");
    if (!parts.empty())
      facts.emplace_back(std::move(name), printable(fmt::to_string(fmt::join(parts, separator))));
  };
  add("Command", header.command_line, " ");
  add("Host",
      {header.hostname, header.os_release.empty() ? "" : "Linux " + header.os_release, header.arch,
       header.cpu_description, header.cpus_online == 0 ? "" : counted(header.cpus_online, "CPU")},
      ", ");
  return facts;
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
  compares_ |= side == Side::Before;
  if (cost == Cost()) return;
  if (endings_.empty() || endings_.back().box != box) endings_.push_back({box});
  Amount& amount = endings_.back().costs[static_cast<size_t>(side)];
  amount.period += static_cast<double>(cost.period) * scale;
  amount.samples += static_cast<double>(cost.samples) * scale;
}

void FlameGraph::add(const Stacks& stacks, const Series& series) {
  std::vector<LabelId> labels(stacks.code().site_count());
  std::vector<BoxId> boxes(stacks.calls().size());
  std::vector<CallId> missing;
  for (const Sample& sample : series.samples) {
    CallId known = sample.stack;
    for (; known && !boxes[known.index()]; known = stacks[known].caller) missing.push_back(known);
    BoxId box = known ? boxes[known.index()] : root;
    for (; !missing.empty(); missing.pop_back()) {
      const Function& function = stacks.function_of(missing.back());
      LabelId& label = labels[stacks[missing.back()].site.index()];
      if (!label)
        label = labels_.intern(
            {function.name, printable(function.binary), function.kind, !function.raw_name.empty()});
      box = boxes[missing.back().index()] = callee(box, label);
    }

    // The samples of a thread are together.
    const Thread& thread = stacks[sample.thread];
    if (threads_.empty() || threads_.back().second != thread.tid || threads_.back().first != thread.comm)
      threads_.emplace_back(thread.comm, thread.tid);
    const auto state = static_cast<uint32_t>(
        thread.waiting.empty() ? 0 : std::ranges::find(states_, thread.waiting) - states_.begin());
    if (state == states_.size()) states_.push_back(thread.waiting);
    endings_.push_back({box, static_cast<uint32_t>(threads_.size() - 1), state});
    add(box, sample.cost);
  }
}

void FlameGraph::write_labels(JsonWriter& json) const {
  json.key("labels").begin_array();
  for (const Label& label : labels_.values()) {
    json.begin_array().value(label.name).value(label.binary).value(static_cast<int>(label.kind));
    if (label.is_function)
      if (const BriefName brief = brief_name(label.name); brief.own != label.name)
        json.value(brief.own).value(brief.scope);
    json.end_array();
  }
  json.end_array();
}

void FlameGraph::write(JsonWriter& json) const {
  const auto write_column = [&](const auto& name, const auto& items, const auto& value_of) {
    json.key(name).begin_array();
    for (const auto& item : items) json.value(value_of(item));
    json.end_array();
  };
  const auto write_costs = [&](const auto& name, Side side) {
    const auto index = static_cast<size_t>(side);
    json.key(name).begin_object();
    write_column("periods", endings_, [index](const Ending& ending) { return ending.costs[index].period; });
    write_column("samples", endings_, [index](const Ending& ending) { return ending.costs[index].samples; });
    json.end_object();
  };
  json.begin_object().member("title", title_).member("isTime", is_time_);
  write_labels(json);
  write_column("callers", boxes_, [](const Node& box) { return box.caller.index(); });
  write_column("labelOf", boxes_, [](const Node& box) { return box.label.index(); });
  json.key("threads").begin_array();
  for (const auto& [name, id] : threads_) json.begin_array().value(name).value(id).end_array();
  json.end_array().key("states").array(states_);
  write_column("boxOf", endings_, [](const Ending& ending) { return ending.box.index(); });
  if (threads_.size() > 1)
    write_column("threadOf", endings_, [](const Ending& ending) { return ending.thread; });
  if (states_.size() > 1)
    write_column("stateOf", endings_, [](const Ending& ending) { return ending.state; });
  write_costs("after", Side::After);
  if (compares_) write_costs("before", Side::Before);
  json.end_object();
}

void write_flame_page(const FlameHeading& heading, std::span<const FlameGraph> graphs, Output& output) {
  std::string data;
  JsonWriter json(data);
  json.begin_object().member("title", heading.title).key("facts").begin_array();
  for (const auto& [name, text] : heading.facts) json.begin_array().value(name).value(text).end_array();
  json.end_array().key("warnings").array(heading.warnings).key("graphs").begin_array();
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
  write_flame_page({std::string(title), facts_of(stacks.profile().header()), stacks.warnings()}, graphs,
                   output);
}

}  // namespace perfsift::exports
