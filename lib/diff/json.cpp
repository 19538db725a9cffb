#include "base/json.h"
#include "diff/write.h"

namespace perfsift::diff {
namespace {

// Ten digits are more than any measurement has, and hide the rounding of sums.
std::string json_number(double number) { return fmt::format("{:.10g}", number); }

std::string json_texts(std::span<const std::string> texts) { return json_array(texts, json_string); }

std::string change_members(const RowChange& row, size_t base_runs) {
  static constexpr std::string_view presences[] = {"both", "new", "vanished"};
  const Estimate& estimate = row.estimate;
  const auto in_percent = [&](double change) {
    return estimate.before > 0 ? json_number(100 * change / estimate.before) : "null";
  };
  return fmt::format(
      R"("verdict":"{}","presence":"{}","fails":{},"excused":{},"base":{},"new":{},"change":{},"low":{},"high":{},)"
      R"("change_percent":{},"low_percent":{},"high_percent":{},"base_runs":{},"new_runs":{})",
      name_of(row.verdict), presences[static_cast<size_t>(row.presence)], row.fails, row.is_excused,
      json_number(estimate.before), json_number(estimate.after), json_number(estimate.change()),
      json_number(estimate.low), json_number(estimate.high), in_percent(estimate.change()),
      in_percent(estimate.low), in_percent(estimate.high),
      json_array(std::span(row.values).first(base_runs), json_number),
      json_array(std::span(row.values).subspan(base_runs), json_number));
}

std::string event_json(const EventChange& event, const Comparison& comparison, const View& view) {
  const ShownNames shown(event, comparison.options, view);
  const auto row_json = [&](const RowChange& row) {
    std::string text = "\n{";
    const Names names = shown.of(row);
    for (size_t key = 0; key < names.size(); ++key)
      append_format(text, R"("{}":{},)", comparison.options.keys[key]->name, json_string(names[key]));
    return text + change_members(row, comparison.base_runs) + '}';
  };
  std::vector<std::reference_wrapper<const RowChange>> rows(event.rows.begin(), event.rows.end());
  std::erase_if(rows, [&](const RowChange& row) { return !view.shows(row); });
  return fmt::format(
      "\n"
      R"({{"name":{},"unit":{},"total":{{{}}},"rows":{}}})",
      json_string(event.name), json_string(event.unit), change_members(event.total, comparison.base_runs),
      json_array(rows, row_json));
}

std::string code_json(const CodeChange& change) {
  const auto line_json = [](const CodeLine& line) {
    static constexpr std::string_view kinds[] = {"same", "removed", "added"};
    return fmt::format(
        "\n"
        R"({{"kind":"{}","label":{},"text":{},"base":{},"new":{}}})",
        kinds[static_cast<size_t>(line.kind)], line.label != 0 ? fmt::format(R"("L{}")", line.label) : "null",
        json_string(line.text), json_number(line.before), json_number(line.after));
  };
  return fmt::format(
      "\n"
      R"({{"function":{},"unchanged":{},"instructions":{}}})",
      json_string(change.function), change.is_unchanged(), json_array(change.lines, line_json));
}

}  // namespace

void write_json(const Comparison& comparison, const View& view, Output& output) {
  const Options& options = comparison.options;
  const std::span<const std::string> runs = comparison.run_names;
  output.write(fmt::format(
      R"({{"format":"perfsift-diff","version":1,"keys":{},"children":{},"shares":{},"confidence":{},"min_effect":{},)"
      R"("fail_above":{},"failed":{},"base":{},"new":{},"notes":{},"warnings":{},"events":{},"code":{}}})"
      "\n",
      json_array(options.keys, [](const sort::Key* key) { return json_string(key->name); }), options.children,
      options.shares, options.confidence, options.min_effect,
      options.fail_above ? json_number(*options.fail_above) : "null", comparison.fails(),
      json_texts(runs.first(comparison.base_runs)), json_texts(runs.subspan(comparison.base_runs)),
      json_texts(comparison.notes), json_texts(comparison.warnings),
      json_array(comparison.events,
                 [&](const EventChange& event) { return event_json(event, comparison, view); }),
      json_array(view.code, code_json)));
}

}  // namespace perfsift::diff
