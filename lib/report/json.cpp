#include "report/json.h"

#include "base/escape.h"
#include "base/format.h"

namespace perfsift::report {
namespace {

// Writes as it goes, a row to a line, since a document of a large report would not fit in memory.
class JsonWriter {
 public:
  JsonWriter(const Report& report, Output& output) : report_(report), plan_(report.plan()), output_(output) {}

  void write() {
    append_format(text_, R"({{"format":"perfsift-report","version":{},"keys":[)", json_version);
    for (const sort::Key* key : plan_.keys) {
      separate();
      append_json_string(text_, key->name);
    }
    append_format(text_, R"(],"hierarchy":{},"children":{},"percent_limit":{},"lost_samples":{},"events":[)",
                  plan_.options.hierarchy, plan_.children, plan_.options.percent_limit.value_or(0),
                  report_.profile().lost_samples());
    for (const Table& table : report_.tables()) add_event(table);
    text_ += "]}\n";
    output_.write(text_);
  }

 private:
  void separate() {
    if (text_.back() != '[' && text_.back() != '{') text_ += ',';
  }

  void add_member(std::string_view name, std::string_view value) {
    separate();
    append_json_string(text_, name);
    append_json_string(text_ += ':', value);
  }

  void add_cost(Cost cost, Cost total) {
    separate();
    append_format(text_, R"("percent":{:.4f},"samples":{},"period":{})", percent_of(cost, total),
                  cost.samples, cost.period);
  }

  void add_event(const Table& table) {
    const profile::EventProfile& event = report_.profile()[table.events()[0]];
    separate();
    text_ += "\n{";
    add_member("name", event.event.name);
    add_member("unit", plan_.dimensions.branches ? "branches"
                       : plan_.options.memory    ? "weight"
                       : event.event.is_timer()  ? "nanoseconds"
                                                 : "events");
    append_format(text_, R"(,"samples":{},"period":{},"total":{},"rows":[)", event.sampled.samples,
                  event.sampled.period, table.total(0).period);
    size_t open_levels = 0;
    report_.for_each_row(table, [&](RowId row, const Graph& graph) {
      close_lists(open_levels, plan_.options.hierarchy ? table.level_of(row) : 0);
      add_row(table, row, graph);
      open_levels += table.is_leaf(row) ? 0 : 1;
      text_ += table.is_leaf(row) ? "}" : R"(,"rows":[)";
      output_.write(std::string_view(text_).substr(0, text_.size() - 1));
      text_.erase(0, text_.size() - 1);
    });
    close_lists(open_levels, 0);
    text_ += "]}";
  }

  void close_lists(size_t& open, size_t depth) {
    for (; open > depth; --open) text_ += "]}";
  }

  void add_row(const Table& table, RowId row, const Graph& graph) {
    separate();
    text_ += "\n{";
    std::optional<profile::CpuMode> mode;
    bool is_inlined = false;
    const size_t end = table.is_leaf(row) ? plan_.keys.size() : table.level_of(row) + 1;
    for (size_t key = plan_.options.hierarchy ? end - 1 : 0; key < end; ++key) {
      const sort::Value& value = table.value(row, key);
      add_member(plan_.keys[key]->name, value.text);
      if (plan_.keys[key]->part == sort::Part::Code && value.mode) mode = value.mode;
      is_inlined = is_inlined || value.is_inlined;
    }
    if (mode) add_member("mode", profile::name_of(*mode));
    if (is_inlined) text_ += R"(,"inlined":true)";
    add_cost(table.costs(row, 0).self, table.total(0));
    for (const Figure figure : {Figure::Kernel, Figure::User, Figure::GuestKernel, Figure::GuestUser})
      if (plan_.shows(figure))
        append_format(text_, R"(,"{}":{:.4f})", figure_names()[static_cast<size_t>(figure)].name,
                      percent_of(Cost{table.figure(row, 0, figure)}, table.total(0)));
    if (plan_.children) {
      text_ += R"(,"children":{)";
      add_cost(table.costs(row, 0).children, table.total(0));
      text_ += '}';
    }
    if (!graph.nodes.empty()) add_graph(graph, table.total(0));
  }

  // A list with depths, since readers such as jq refuse to nest as deep as stacks do.
  void add_graph(const Graph& graph, Cost total) {
    text_ += R"(,"graph":[)";
    for (const GraphNode& node : graph.nodes) {
      const sort::Value& label = report_.classifier().labels()[node.label];
      separate();
      append_format(text_, R"({{"depth":{})", node.depth);
      add_member("name", label.text);
      add_member("dso", binary_name(report_.profile()[report_.classifier().frames()[node.frame].location]));
      if (label.is_inlined) text_ += R"(,"inlined":true)";
      add_cost(node.cost, total);
      text_ += '}';
    }
    text_ += ']';
  }

  const Report& report_;
  const Plan& plan_;
  Output& output_;
  std::string text_;  // never empty: separate() looks at its last character
};

}  // namespace

void write_json(const Report& report, Output& output) { JsonWriter(report, output).write(); }

}  // namespace perfsift::report
