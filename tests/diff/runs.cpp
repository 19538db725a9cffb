#include "diff/runs.h"

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "diff/stable_names.h"

namespace perfsift::diff {

Run made_up_run(const Spending& spending, uint64_t lost) {
  RunEvent event{"cpu-clock", "cpu-clock", "nanoseconds"};
  for (const Spent& spent : spending) {
    if (spent.samples == 0) continue;
    event.rows.push_back({{spent.binary, spent.function}, {spent.samples * made_up_period, spent.samples}});
    event.sampled += event.rows.back().self;
  }
  return {.name = "run",
          .provenance = {.recordings = 1, .recorded_samples = event.sampled.samples, .lost_samples = lost},
          .keys = {"dso", "sym"},
          .events = {event}};
}

std::vector<Run> steady_runs(const Spending& spending, uint64_t lost) {
  std::vector<Run> runs;
  for (const int jitter : {-2, -1, 0, 1, 2}) {
    Spending varied = spending;
    for (Spent& spent : varied) spent.samples += spent.samples > 10 ? static_cast<uint64_t>(jitter) : 0;
    runs.push_back(made_up_run(varied, lost));
  }
  return runs;
}

std::string made_up_baseline(const Spending& spending) {
  const Cost total = made_up_run(spending).events[0].sampled;
  std::string rows;
  JsonWriter json(rows);
  for (const Spent& spent : spending)
    json.begin_object()
        .member("dso", spent.binary)
        .member("sym", spent.function)
        .member("samples", spent.samples)
        .member("period", spent.samples * made_up_period)
        .end_object();
  return fmt::format(
      R"({{"format":"perfsift-report","version":1,"keys":["dso","sym"],"hierarchy":false,"children":false,)"
      R"("percent_limit":0,"filters":[],"settings":{{}},"recordings":1,"recorded_samples":{0},)"
      R"("lost_samples":0,"damaged":false,"arch":"","cpu":"",)"
      R"("warnings":[],"events":[{{"name":"cpu-clock","measures":"cpu-clock","unit":"nanoseconds",)"
      R"("samples":{0},"period":{1},"total":{1},"rows":[{2}]}}]}})",
      total.samples, total.period, rows);
}

Options usual_options() {
  static const sort::Keys keys;
  return {.keys = {keys.find("dso"), keys.find("sym")}, .fail_above = 5};
}

Options options_without_gate() { return {.keys = usual_options().keys}; }

Comparison compare_runs(std::vector<Run> before, std::vector<Run> after, const Options& options) {
  const size_t base_runs = before.size();
  std::ranges::move(after, std::back_inserter(before));
  for (Run& run : before) make_names_stable(run);
  return compare(match(std::move(before), base_runs, options), options);
}

std::map<std::string, RowChange> rows_by_name(const Comparison& comparison) {
  std::map<std::string, RowChange> rows;
  for (const RowChange& row : comparison.events[0].rows)
    rows[fmt::to_string(fmt::join(row.names, " "))] = row;
  return rows;
}

std::vector<std::string> changes_of(const Comparison& comparison) {
  std::vector<std::string> changes;
  for (const auto& [name, row] : rows_by_name(comparison))
    if (row.has_changed()) changes.push_back(fmt::format("{} {}", name, name_of(row.verdict)));
  return changes;
}

}  // namespace perfsift::diff
