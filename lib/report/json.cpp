#include "report/json.h"

#include "base/json_writer.h"
#include "report/excerpts.h"
#include "report/row_writer.h"
#include "report/stack_list.h"
#include "report/summary.h"

namespace perfsift::report {
namespace {

JsonWriter& write_cost(JsonWriter& json, Cost cost, Cost total) {
  return json.member("percent", JsonWriter::Fixed{percent_of(cost, total), 4})
      .member("samples", cost.samples)
      .member("period", cost.period);
}

void write_provenance(JsonWriter& json, const Provenance& provenance) {
  json.key("settings").begin_object();
  for (const auto& [name, value] : provenance.settings) json.member(name, value);
  json.end_object()
      .member("recordings", provenance.recordings)
      .member("recorded_samples", provenance.recorded_samples)
      .member("lost_samples", provenance.lost_samples)
      .member("damaged", provenance.is_damaged)
      .member("arch", provenance.arch)
      .member("cpu", provenance.cpu)
      .key("warnings")
      .array(provenance.warnings);
}

// The rows of one table, a row to a line.
class JsonRows {
 public:
  JsonRows(const Report& report, const Table& table)
      : report_(report), schema_(report.schema()), table_(table), has_ids_(schema_.lists_stacks()) {
    for (uint32_t leaves = 0; const RowId row : has_ids_ ? table.rows() : std::span<const RowId>())
      ids_.push_back(std::exchange(leaves, leaves + (table.is_leaf(row) ? 1 : 0)));
    for (const profile::Metric* metric : schema_.plan.metrics) metrics_.push_back(info_of(metric));
  }

  void write(size_t place, const Graph& graph, RowText out, RowExcerpts& excerpts) const {
    const RowId row = table_.rows()[place];
    JsonWriter json(out.text, place > 0 && level_at(place) <= level_at(place - 1));
    json.new_line().begin_object();
    write_values(json, row);
    write_figures(json, row);
    std::vector<std::string> excerpt;
    excerpts.write(table_, row, [&](const Row& line) { excerpt.emplace_back(line.text()); });
    if (!excerpt.empty()) json.key("excerpt").array(excerpt);
    if (!graph.nodes.empty()) write_graph(json, graph, out);

    size_t open_levels = level_at(place);
    if (table_.is_leaf(row)) {
      if (has_ids_) json.member("id", ids_[place]);
      json.end_object();
    } else {
      json.key("rows").begin_array();
      ++open_levels;
    }
    for (; open_levels > level_at(place + 1); --open_levels) json.end_array().end_object();
  }

 private:
  size_t level_at(size_t place) const {
    return schema_.options.hierarchy && place < table_.size() ? table_.level_of(table_.rows()[place]) : 0;
  }

  void write_values(JsonWriter& json, RowId row) const {
    std::optional<profile::CpuMode> mode;
    bool is_inlined = false;
    const size_t end = table_.level_of(row) + 1;
    for (size_t key = schema_.options.hierarchy ? end - 1 : 0; key < end; ++key) {
      const sort::Value& value = table_.value(row, key);
      json.member(schema_.keys[key]->name, value.text);
      if (schema_.keys[key]->part == sort::Part::Code && value.mode) mode = value.mode;
      is_inlined = is_inlined || value.is_inlined;
    }
    if (mode) json.member("mode", profile::name_of(*mode));
    if (is_inlined) json.member("inlined", true);
  }

  void write_figures(JsonWriter& json, RowId row) const {
    write_cost(json, table_.self(row, 0), table_.total(0));
    for (const FigureInfo& metric : metrics_) {
      const uint64_t sum = table_.figure(row, 0, metric.figure);
      json.key(metric.name);
      metric.is_share ? json.value(JsonWriter::Fixed{percent_of(Cost{sum}, table_.total(0)), 4})
                      : json.value(sum);
    }
    if (schema_.children)
      write_cost(json.key("children").begin_object(), table_.inclusive(row, 0), table_.total(0)).end_object();
  }

  // A list with depths, since readers such as jq refuse to nest as deep as stacks do.
  void write_graph(JsonWriter& json, const Graph& graph, RowText out) const {
    const profile::Profile& profile = report_.profile();
    json.key("graph").begin_array();
    for (const GraphNode& node : graph.nodes) {
      const sort::Value& label = report_.classifier().labels()[node.label];
      json.begin_object()
          .member("depth", node.depth)
          .member("name", label.text)
          .member("dso", binary_name(profile[profile.frames[node.frame].location]));
      if (label.is_inlined) json.member("inlined", true);
      write_cost(json, node.cost, table_.total(0)).end_object();
      out.spill();
    }
    json.end_array();
  }

  const Report& report_;
  const Schema& schema_;
  const Table& table_;
  const bool has_ids_;
  std::vector<uint32_t> ids_;  // by place
  std::vector<FigureInfo> metrics_;
};

void write_stacks(JsonWriter& json, const Table& table, RowText out) {
  for (const StackFrame& frame : list_stacks(table)) {
    if (frame.depth == 0) json.new_line();
    json.begin_array()
        .value(frame.depth)
        .value(frame.row)
        .value(frame.cost.samples)
        .value(frame.cost.period)
        .end_array();
    out.spill();
  }
}

}  // namespace

void write_json(const Report& report, Output& output) {
  const Schema& schema = report.schema();
  std::string text;
  JsonWriter json(text);
  json.begin_object()
      .member("format", "perfsift-report")
      .member("version", json_version)
      .key("keys")
      .begin_array();
  for (const sort::Key* key : schema.keys) json.value(key->name);
  json.end_array()
      .member("hierarchy", schema.options.hierarchy)
      .member("children", schema.children)
      .member("percent_limit", schema.options.percent_limit.value_or(0))
      .key("filters")
      .array(schema.filters());
  write_provenance(json, provenance_of(report));

  PerWorker<RowExcerpts> excerpts(report.workers());
  json.key("events").begin_array();
  for (const EventSummary& event : summarize_events(report)) {
    json.new_line()
        .begin_object()
        .member("name", event.name)
        .member("measures", event.measures)
        .member("unit", event.unit)
        .member("samples", event.sampled.samples)
        .member("period", event.sampled.period)
        .member("total", event.table != nullptr ? event.table->total(0).period : 0)
        .member("throttled_samples", event.throttled_samples);
    json.key("coverage").begin_object();
    for (const auto& [gap, samples] : event.samples_by_gap) json.member(name_of(gap), samples);
    json.end_object().key("rows").begin_array();
    if (event.table != nullptr) {
      output.write(std::exchange(text, {}));
      const JsonRows rows(report, *event.table);
      write_rows(report, *event.table, output,
                 [&](size_t place, const Graph& graph, RowText out, unsigned worker) {
                   rows.write(place, graph, out, excerpts.get(worker, report));
                 });
    }
    if (schema.lists_stacks()) json.end_array().key("stacks").begin_array();
    if (schema.lists_stacks() && event.table != nullptr) write_stacks(json, *event.table, {text, &output});
    json.end_array().end_object();
  }
  json.end_array().end_object();
  output.write(text += '\n');
}

}  // namespace perfsift::report
