// The drill-down options leave the same cost in every command and format.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "varied.h"

namespace perfsift::test {
namespace {

using Json = nlohmann::json;
using PeriodsByFunction = std::map<std::string, uint64_t>;

class DrillDown : public Varied, public testing::WithParamInterface<const char*> {
 public:
  std::string output_of(std::string_view command) const {
    return run(fmt::format("perfsift {} -j1 --symfs root {}", command, GetParam()));
  }

  // Each command has its own way to spell code without a name, and a function's parameters.
  static void add(PeriodsByFunction& periods, std::string_view name, uint64_t period) {
    for (const char* function : {"find", "checksum", "transfer", "audit", "main", "_start"})
      if (period > 0 && name.find(function) != std::string_view::npos) periods[function] += period;
  }

  PeriodsByFunction reported() const {
    PeriodsByFunction periods;
    const Json document = Json::parse(output_of("report --no-inline --no-children -s sym --format json"));
    for (const Json& event : document["events"])
      for (const Json& row : event["rows"]) add(periods, row["sym"].get<std::string>(), row["period"]);
    return periods;
  }
};

TEST_P(DrillDown, LeavesEachFunctionTheCostThatReportGivesIt) {
  const PeriodsByFunction expected = reported();
  ASSERT_FALSE(expected.empty());

  PeriodsByFunction folded;
  for (const std::string& line : lines_of(output_of("report --no-inline --format folded")))
    add(folded, line.substr(line.rfind(';')), std::stoull(line.substr(line.rfind(' '))));
  EXPECT_EQ(folded, expected);

  PeriodsByFunction scripted;
  for (const std::string& line : lines_of(output_of("script --no-inline --format jsonl")))
    if (const Json sample = Json::parse(line); !sample["sym"].is_null())
      add(scripted, sample["sym"].get<std::string>(), sample["period"]);
  EXPECT_EQ(scripted, expected);

  PeriodsByFunction annotated;
  const Json listings = Json::parse(output_of("annotate --format json"));
  for (const Json& function : listings["functions"])
    for (const Json& instruction : function["instructions"])
      for (const Json& cost : instruction.value("costs", Json::array()))
        add(annotated, function["name"].get<std::string>(), cost["period"]);
  EXPECT_EQ(annotated, expected);

  PeriodsByFunction compared;
  const Json changes = Json::parse(output_of("diff other.data perf.data --no-inline -s sym --format json"));
  for (const Json& event : changes["events"])
    for (const Json& row : event["rows"]) add(compared, row["sym"].get<std::string>(), row["new"]);
  EXPECT_EQ(compared, expected);
}

INSTANTIATE_TEST_SUITE_P(Options, DrillDown,
                         testing::Values("--focus audit", "--ignore audit", "--hide find",
                                         "--show 'main|checksum'", "--prune-from transfer", "-e instructions",
                                         "--where cpu=1", "--where 'sym~find' --where comm=first"));

}  // namespace
}  // namespace perfsift::test
