#include "report/json.h"

#include "base/escape.h"
#include "base/format.h"
#include "base/json.h"
#include "report/excerpts.h"
#include "report/stack_list.h"
#include "report/summary.h"

namespace perfsift::report {
namespace {

// The options that left samples or frames out.
std::vector<std::string> filters_of(const Options& options, const profile::LoadOptions& load) {
  const profile::FilterOptions& filter = load.filter;
  const bool is_focused = options.focus != Focus::None;
  const std::pair<bool, std::string_view> uses[] = {
      {!filter.comms.empty(), "--comms"},
      {!filter.dsos.empty(), "--dsos"},
      {!filter.symbols.empty(), "--symbols"},
      {!options.symbol_part.empty(), "--symbol-filter"},
      {!filter.pids.empty(), "--pid"},
      {!filter.tids.empty(), "--tid"},
      {!filter.cpus.empty(), "--cpu"},
      {!filter.times.empty(), "--time"},
      {is_focused, options.focus == Focus::Callers ? "--callers" : "--callees"},
      {options.hide_unresolved, "--hide-unresolved"},
      {options.exclude_other && !options.parent_pattern.empty(), "--exclude-other"},
      {load.max_stack != SIZE_MAX && load.dimensions.stacks, "--max-stack"}};
  std::vector<std::string> names;
  for (const auto& [is_used, name] : uses)
    if (is_used) names.emplace_back(name);
  return names;
}

// Writes as it goes, a row to a line.
class JsonWriter {
 public:
  JsonWriter(const Report& report, const profile::LoadOptions& load, Output& output)
      : report_(report),
        plan_(report.plan()),
        output_(output),
        filters_(filters_of(plan_.options, load)),
        has_stacks_(plan_.children && !plan_.keys.empty() && filters_.empty() &&
                    plan_.options.percent_limit.value_or(0) == 0) {}

  void write() {
    append_format(text_, R"({{"format":"perfsift-report","version":{})", json_version);
    std::vector<std::string> keys;
    keys.reserve(plan_.keys.size());
    for (const sort::Key* key : plan_.keys) keys.emplace_back(key->name);
    add_list("keys", keys);
    append_format(text_, R"(,"hierarchy":{},"children":{},"percent_limit":{})", plan_.options.hierarchy,
                  plan_.children, plan_.options.percent_limit.value_or(0));
    add_list("filters", filters_);
    add_provenance(provenance_of(report_));
    text_ += R"(,"events":[)";
    for (const EventSummary& event : summarize_events(report_)) add_event(event);
    text_ += "]}\n";
    output_.write(text_);
  }

 private:
  void separate() {
    if (text_.back() != '[' && text_.back() != '{') text_ += ',';
  }

  // For a name that may come from a recording.
  void add_member(std::string_view name, std::string_view value) {
    separate();
    append_json_string(text_, name);
    append_json_string(text_ += ':', value);
  }

  void add_cost(Cost cost, Cost total) {
    append_fixed(append_key(text_, "percent"), percent_of(cost, total), 4);
    append_number(text_, "samples", cost.samples);
    append_number(text_, "period", cost.period);
  }

  void add_list(std::string_view name, std::span<const std::string> values) {
    append_key(text_, name) += json_array(values, json_string);
  }

  void add_provenance(const Provenance& provenance) {
    text_ += R"(,"settings":{)";
    for (const auto& [name, value] : provenance.settings) add_member(name, value);
    append_format(text_, R"(}},"recordings":{},"recorded_samples":{},"lost_samples":{},"damaged":{})",
                  provenance.recordings, provenance.recorded_samples, provenance.lost_samples,
                  provenance.is_damaged);
    append_text(text_, "arch", provenance.arch);
    append_text(text_, "cpu", provenance.cpu);
    add_list("warnings", provenance.warnings);
  }

  void add_event(const EventSummary& event) {
    separate();
    text_ += "\n{";
    append_text(text_, "name", event.name);
    append_text(text_, "measures", event.measures);
    append_text(text_, "unit", event.unit);
    append_format(text_, R"(,"samples":{},"period":{},"total":{},"rows":[)", event.sampled.samples,
                  event.sampled.period, event.table != nullptr ? event.table->total(0).period : 0);
    if (event.table != nullptr) add_rows(*event.table);
    if (has_stacks_) text_ += R"(],"stacks":[)";
    if (has_stacks_ && event.table != nullptr) add_stacks(*event.table);
    text_ += "]}";
  }

  void add_rows(const Table& table) {
    size_t open_levels = 0;
    size_t leaves = 0;
    report_.for_each_row(table, [&](RowId row, const Graph& graph) {
      close_lists(open_levels, plan_.options.hierarchy ? table.level_of(row) : 0);
      add_row(table, row, graph);
      if (has_stacks_ && table.is_leaf(row)) append_format(text_, R"(,"id":{})", leaves++);
      open_levels += table.is_leaf(row) ? 0 : 1;
      text_ += table.is_leaf(row) ? "}" : R"(,"rows":[)";
      pass_on();
    });
    close_lists(open_levels, 0);
  }

  void add_stacks(const Table& table) {
    for (const StackFrame& frame : list_stacks(table)) {
      separate();
      if (frame.depth == 0) text_ += '\n';
      append_decimal(text_ += '[', frame.depth);
      for (const uint64_t number : {uint64_t{frame.row}, frame.cost.samples, frame.cost.period})
        append_decimal(text_ += ',', number);
      text_ += ']';
      pass_on();
    }
  }

  void pass_on() {
    if (text_.size() < 64 << 10) return;
    output_.write(std::string_view(text_).substr(0, text_.size() - 1));
    text_.erase(0, text_.size() - 1);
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
    if (mode) append_text(text_, "mode", profile::name_of(*mode));
    if (is_inlined) text_ += R"(,"inlined":true)";
    add_cost(table.costs(row, 0).self, table.total(0));
    for (const Figure figure : mode_figures_)
      append_fixed(append_key(text_, figure_names()[static_cast<size_t>(figure)].name),
                   percent_of(Cost{table.figure(row, 0, figure)}, table.total(0)), 4);
    if (plan_.children) {
      text_ += R"(,"children":{)";
      add_cost(table.costs(row, 0).children, table.total(0));
      text_ += '}';
    }
    std::vector<std::string> excerpt;
    excerpts_.write(table, row, [&](const Row& line) { excerpt.emplace_back(line.text()); });
    if (!excerpt.empty()) add_list("excerpt", excerpt);
    if (!graph.nodes.empty()) add_graph(graph, table.total(0));
  }

  // A list with depths, since readers such as jq refuse to nest as deep as stacks do.
  void add_graph(const Graph& graph, Cost total) {
    text_ += R"(,"graph":[)";
    for (const GraphNode& node : graph.nodes) {
      const sort::Value& label = report_.classifier().labels()[node.label];
      separate();
      append_format(text_, R"({{"depth":{})", node.depth);
      append_text(text_, "name", label.text);
      append_text(text_, "dso",
                  binary_name(report_.profile()[report_.classifier().frames()[node.frame].location]));
      if (label.is_inlined) text_ += R"(,"inlined":true)";
      add_cost(node.cost, total);
      text_ += '}';
    }
    text_ += ']';
  }

  const Report& report_;
  const Plan& plan_;
  Output& output_;
  RowExcerpts excerpts_{report_};
  std::vector<Figure> mode_figures_ = plan_.mode_figures();
  std::vector<std::string> filters_;
  bool has_stacks_;
  std::string text_;  // never empty: separate() looks at its last character
};

}  // namespace

void write_json(const Report& report, const profile::LoadOptions& load, Output& output) {
  JsonWriter(report, load, output).write();
}

}  // namespace perfsift::report
