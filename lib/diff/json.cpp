#include "base/json_writer.h"
#include "diff/write.h"

namespace perfsift::diff {
namespace {

// Ten digits are more than any measurement has, and hide the rounding of sums.
void write_rounded(JsonWriter& json, std::optional<double> number) {
  number ? json.value(JsonWriter::Raw{fmt::format("{:.10g}", *number)}) : json.value(std::nullopt);
}

void write_rounded_list(JsonWriter& json, std::span<const double> numbers) {
  json.begin_array();
  for (const double number : numbers) write_rounded(json, number);
  json.end_array();
}

void write_change(JsonWriter& json, const RowChange& row, size_t base_runs) {
  static constexpr std::string_view presences[] = {"both", "new", "vanished"};
  const Estimate& estimate = row.estimate;
  const auto in_percent = [&](double change) {
    return estimate.before > 0 ? std::optional(100 * change / estimate.before) : std::nullopt;
  };
  json.member("verdict", name_of(row.verdict))
      .member("presence", presences[static_cast<size_t>(row.presence)])
      .member("fails", row.fails)
      .member("excused", row.is_excused);
  write_rounded(json.key("base"), estimate.before);
  write_rounded(json.key("new"), estimate.after);
  write_rounded(json.key("change"), estimate.change());
  write_rounded(json.key("low"), estimate.low);
  write_rounded(json.key("high"), estimate.high);
  write_rounded(json.key("change_percent"), in_percent(estimate.change()));
  write_rounded(json.key("low_percent"), in_percent(estimate.low));
  write_rounded(json.key("high_percent"), in_percent(estimate.high));
  write_rounded_list(json.key("base_runs"), std::span(row.values).first(base_runs));
  write_rounded_list(json.key("new_runs"), std::span(row.values).subspan(base_runs));
}

void write_event_json(JsonWriter& json, const EventChange& event, const Comparison& comparison,
                      const View& view) {
  json.new_line().begin_object().member("name", event.name).member("unit", event.unit);
  write_change(json.key("total").begin_object(), event.total, comparison.base_runs);
  json.end_object().key("rows").begin_array();
  const ShownNames shown(event, comparison.options, view);
  for (const RowChange& row : event.rows) {
    if (!view.shows(row)) continue;
    json.new_line().begin_object();
    const Names names = shown.of(row);
    for (size_t key = 0; key < names.size(); ++key)
      json.member(comparison.options.keys[key]->name, names[key]);
    write_change(json, row, comparison.base_runs);
    json.end_object();
  }
  json.end_array().end_object();
}

void write_code_json(JsonWriter& json, const CodeChange& change) {
  static constexpr std::string_view kinds[] = {"same", "removed", "added"};
  json.new_line()
      .begin_object()
      .member("function", change.function)
      .member("unchanged", change.is_unchanged());
  json.key("instructions").begin_array();
  for (const CodeLine& line : change.lines) {
    json.new_line()
        .begin_object()
        .member("kind", kinds[static_cast<size_t>(line.kind)])
        .member("label", line.label != 0 ? std::optional(fmt::format("L{}", line.label)) : std::nullopt)
        .member("text", line.text);
    write_rounded(json.key("base"), line.before);
    write_rounded(json.key("new"), line.after);
    json.end_object();
  }
  json.end_array().end_object();
}

}  // namespace

void write_json(const Comparison& comparison, const View& view, Output& output) {
  const Options& options = comparison.options;
  const std::span<const std::string> runs = comparison.run_names;
  std::string text;
  JsonWriter json(text);
  json.begin_object().member("format", "perfsift-diff").member("version", 1).key("keys").begin_array();
  for (const sort::Key* key : options.keys) json.value(key->name);
  json.end_array()
      .member("children", options.children)
      .member("shares", options.shares)
      .member("confidence", options.confidence)
      .member("min_effect", options.min_effect);
  write_rounded(json.key("fail_above"), options.fail_above);
  json.member("failed", comparison.fails());
  json.key("base").array(runs.first(comparison.base_runs));
  json.key("new").array(runs.subspan(comparison.base_runs));
  json.key("notes").array(comparison.notes);
  json.key("warnings").array(comparison.warnings);
  json.key("events").begin_array();
  for (const EventChange& event : comparison.events) write_event_json(json, event, comparison, view);
  json.end_array().key("code").begin_array();
  for (const CodeChange& change : view.code) write_code_json(json, change);
  json.end_array().end_object();
  output.write(text += '\n');
}

}  // namespace perfsift::diff
