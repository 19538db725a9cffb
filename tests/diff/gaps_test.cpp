// A run is never passed or praised for samples that it lacks.
#include <fmt/format.h>

#include "base/error.h"
#include "diff/runs.h"

namespace perfsift::diff {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

std::vector<Run> runs_with(
    const Spending& spending, const std::function<void(Run&)>& change = [](Run&) {}) {
  std::vector<Run> runs = steady_runs(spending);
  for (Run& run : runs) {
    run.events[0].unresolved_samples = 0;
    change(run);
  }
  return runs;
}

std::vector<Run> whole_runs() { return runs_with({{"app", "parse", 2000}, {"app", "sum", 2000}}); }

Comparison without_gate(std::vector<Run> before, std::vector<Run> after) {
  return compare_runs(std::move(before), std::move(after), options_without_gate());
}

TEST(Gaps, ASlowerRunThatLacksHalfItsSamplesDoesNotPass) {
  const std::function<void(diff::Run&)> causes[] = {
      [](diff::Run& run) { run.events[0].throttled_samples = 3000; },
      [](diff::Run& run) { run.provenance.lost_samples = 3000; }};
  for (const auto& cause : causes) {
    const auto halved = runs_with({{"app", "parse", 1500}, {"app", "sum", 1500}}, cause);
    const Comparison comparison = without_gate(whole_runs(), halved);
    EXPECT_THAT(changes_of(comparison), IsEmpty());
    EXPECT_NEAR(comparison.events[0].total.estimate.after / made_up_period, 6000, 5);
    EXPECT_THAT([&] { compare_runs(whole_runs(), halved); },
                ThrowsMessage<Error>(HasSubstr("lost or throttled")));
  }
}

TEST(Gaps, ARunThatTheFiltersEmptyDoesNotPass) {
  Options options = usual_options();
  options.filter.symbols = "sum";
  EXPECT_THAT(
      [&] {
        compare_runs(whole_runs(), runs_with({{"app", "parse", 2000}}), options);
      },
      ThrowsMessage<Error>(HasSubstr("the new side has no samples")));
}

TEST(Gaps, ALittleThrottlingChangesNoOutcome) {
  const auto throttle = [](diff::Run& run) { run.events[0].throttled_samples = 40; };
  EXPECT_FALSE(compare_runs(whole_runs(), runs_with({{"app", "parse", 1980}, {"app", "sum", 1980}}, throttle))
                   .fails());
  EXPECT_TRUE(compare_runs(whole_runs(), runs_with({{"app", "parse", 3000}, {"app", "sum", 1980}}, throttle))
                  .fails());
}

TEST(Gaps, TheSideThatWasCutShortIsNeverTheFasterOne) {
  const auto cut = runs_with({{"app", "parse", 1000}, {"app", "sum", 1000}},
                             [](diff::Run& run) { run.provenance.is_damaged = true; });
  for (const Comparison& comparison : {without_gate(whole_runs(), cut), without_gate(cut, whole_runs())}) {
    EXPECT_THAT(changes_of(comparison), IsEmpty());
    EXPECT_EQ(comparison.events[0].total.verdict, Verdict::Inconclusive);
  }
}

TEST(Gaps, AFunctionWhoseSamplesLostTheirNameIsNotFaster) {
  const Spending spending = {{"app", "parse", 1000}, {"app", "sum", 2000}, {"[unknown]", "0x1234", 1000}};
  const auto unmapped = runs_with(spending, [](diff::Run& run) { run.events[0].unresolved_samples = 1000; });
  EXPECT_EQ(rows_by_name(without_gate(whole_runs(), unmapped))["app parse"].verdict, Verdict::Inconclusive);
  const auto all_unmapped = runs_with({{"app", "sum", 2000}, {"[unknown]", "0x1234", 2000}},
                                      [](diff::Run& run) { run.events[0].unresolved_samples = 2000; });
  EXPECT_THAT([&] { compare_runs(whole_runs(), all_unmapped); },
              ThrowsMessage<Error>(HasSubstr("lack names, debug information or callers")));
  // Work that moved into a library without symbols has really left the function.
  EXPECT_EQ(rows_by_name(without_gate(whole_runs(), runs_with(spending)))["app parse"].verdict,
            Verdict::Faster);
}

TEST(Gaps, FunctionsThatOneSideCannotNameDoNotPass) {
  const auto nameless = runs_with({{"app", "0x1234", 4000}});
  EXPECT_THAT([&] { compare_runs(nameless, whole_runs()); },
              ThrowsMessage<Error>(HasSubstr("the base side lacks names for app")));
}

TEST(Gaps, CodeThatLostItsDebugInformationIsNotFaster) {
  const sort::Keys keys;
  for (const auto& [key, known, lost] :
       std::initializer_list<std::array<std::string, 3>>{{"srcfile", "a.c", "[unknown]"},
                                                         {"srcline", "a.c:1", "f+0x4"},
                                                         {"type", "int", "(no debug info)"}}) {
    const auto by_key = [&key = key](const std::string& value) {
      return runs_with({{"app", value, 2000}}, [&](diff::Run& run) { run.keys[1] = key; });
    };
    Options options{.keys = {keys.find(key)}};
    EXPECT_EQ(rows_by_name(compare_runs(by_key(known), by_key(lost), options))[known].verdict,
              Verdict::Inconclusive);
    options.fail_above = 5;
    EXPECT_THROW(compare_runs(by_key(known), by_key(lost), options), Error) << key;
  }
}

TEST(Gaps, AWarningOfSeveralRunsIsGivenOnce) {
  int count = 0;
  const auto warn = [&](diff::Run& run) {
    run.name = fmt::format("run{}", ++count);
    run.provenance.warnings = {
        fmt::format("{}.5% of the samples have no names: lib{}.so", count, count / 10)};
  };
  const auto before = runs_with({{"app", "sum", 2000}}, warn);
  EXPECT_THAT(compare_runs(before, runs_with({{"app", "sum", 2000}}, warn)).warnings,
              ElementsAre("run1: 1.5% of the samples have no names: lib0.so (likewise in 8 more runs)",
                          "run10: 10.5% of the samples have no names: lib1.so"));
}

}  // namespace
}  // namespace perfsift::diff
