#include <random>

#include "base/error.h"
#include "diff/runs.h"
#include "diff/wording.h"

namespace perfsift::diff {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Measurement> measured(std::initializer_list<double> values) {
  std::vector<Measurement> runs;
  for (const double value : values) runs.push_back({value});
  return runs;
}

// Each side has a variance of 2.5, so the standard error is 1 with 8 degrees of freedom.
TEST(Interval, HasTheWidthThatTablesOfTGive) {
  const auto before = measured({8, 9, 10, 11, 12});
  const auto after = measured({18, 19, 20, 21, 22});
  EXPECT_NEAR(estimate_change(before, after, 0.05).low, 10 - 2.306, 0.001);
  EXPECT_NEAR(estimate_change(before, after, 0.01).high, 10 + 3.355, 0.001);
  // With one side constant, 4 degrees are left.
  EXPECT_NEAR(estimate_change(measured({10, 10, 10, 10, 10}), after, 0.05).high, 10 + 2.776 * std::sqrt(0.5),
              0.001);
}

TEST(Interval, IsNoNarrowerThanSamplingAllows) {
  const std::vector<Measurement> lucky(5, {.value = 100, .sampling_variance = 90});
  EXPECT_NEAR(estimate_change(lucky, lucky, 0.05).high, 1.96 * 6, 0.01);
}

const Spending program = {{"app", "parse", 1000}, {"app", "sum", 2000}, {"libc.so.6", "malloc", 1000}};

Spending program_with(const Spending& changes) {
  Spending spending = program;
  for (const Spent& change : changes) {
    std::erase_if(spending, [&](const Spent& spent) { return spent.function == change.function; });
    spending.push_back(change);
  }
  return spending;
}

Comparison after_change(const Spending& changes, const Options& options = usual_options()) {
  return compare_runs(steady_runs(program), steady_runs(program_with(changes)), options);
}

TEST(Verdict, OneSlowerFunctionLeavesTheRestAlone) {
  const Comparison comparison = after_change({{"app", "parse", 2000}});
  EXPECT_THAT(changes_of(comparison), ElementsAre("app parse slower"));
  EXPECT_DOUBLE_EQ(comparison.events[0].rows[0].estimate.change(), 1000.0 * made_up_period);
  EXPECT_EQ(rows_by_name(comparison)["app sum"].verdict, Verdict::Unchanged);
  EXPECT_TRUE(comparison.events[0].total.fails);
}

TEST(Verdict, SharesIgnoreTheLengthOfARun) {
  Options options = usual_options();
  options.shares = true;
  const Comparison longer =
      after_change({{"app", "parse", 3000}, {"app", "sum", 6000}, {"libc.so.6", "malloc", 3000}}, options);
  EXPECT_THAT(changes_of(longer), IsEmpty());
  EXPECT_FALSE(longer.fails());
  EXPECT_NEAR(rows_by_name(after_change({{"app", "parse", 2000}}, options))["app parse"].estimate.change(),
              40 - 25, 0.01);
}

TEST(Verdict, NeedsTheMinimumEffect) {
  const auto verdict = [](uint64_t samples, double min_effect) {
    Options options = usual_options();
    options.min_effect = min_effect;
    return compare_runs(steady_runs({{"app", "f", 100'000}}), steady_runs({{"app", "f", samples}}), options)
        .events[0]
        .rows[0]
        .verdict;
  };
  EXPECT_EQ(verdict(102'000, 3), Verdict::Unchanged);
  EXPECT_EQ(verdict(102'000, 1), Verdict::Slower);
  EXPECT_EQ(verdict(96'000, 3), Verdict::Faster);
}

TEST(Verdict, OneRunASideFindsOnlyWhatNoiseCannotFake) {
  const auto against = [](uint64_t samples) {
    return compare_runs({made_up_run(program)}, {made_up_run(program_with({{"app", "parse", samples}}))});
  };
  EXPECT_FALSE(against(1200).fails());
  EXPECT_EQ(rows_by_name(against(1200))["app parse"].verdict, Verdict::Inconclusive);
  EXPECT_THAT(against(1200).notes, Contains(HasSubstr("One run a side cannot tell")));
  EXPECT_TRUE(against(2000).fails());
}

TEST(Verdict, ALoneRunBorrowsTheVarianceOfTheOtherSide) {
  EXPECT_THAT(
      changes_of(compare_runs(steady_runs(program), {made_up_run(program_with({{"app", "parse", 1200}}))})),
      ElementsAre("app parse slower"));
}

TEST(Verdict, LostSamplesAreNoSpeedUpAndBlameNoRow) {
  const Comparison comparison = compare_runs(steady_runs(program_with({{"app", "sum", 1000}}), 1000),
                                             steady_runs(program), options_without_gate());
  EXPECT_NEAR(comparison.events[0].total.estimate.change(), 0, 1);
  EXPECT_THAT(changes_of(comparison), IsEmpty());
  EXPECT_THAT(comparison.notes, Contains(HasSubstr("25.0% of a run's samples were lost")));
}

TEST(Gate, NeedsTheWholeIntervalAboveTheLimit) {
  Options options = usual_options();
  EXPECT_TRUE(after_change({{"app", "parse", 1200}}, options).fails());
  options.fail_above = 19;
  EXPECT_FALSE(after_change({{"app", "parse", 1200}}, options).fails());
  EXPECT_FALSE(after_change({{"app", "parse", 500}}).fails());
}

TEST(Gate, IgnoresARowThatDoesNotMatterToTheTotal) {
  const Comparison comparison = compare_runs(steady_runs({{"app", "big", 100'000}, {"app", "small", 200}}),
                                             steady_runs({{"app", "big", 100'000}, {"app", "small", 800}}));
  EXPECT_THAT(changes_of(comparison), ElementsAre("app small slower"));
  EXPECT_FALSE(comparison.fails());
}

TEST(Gate, ExcusesCostThatOnlyMoved) {
  const Comparison renamed = after_change({{"app", "parse", 0}, {"app", "read", 1000}});
  EXPECT_EQ(rows_by_name(renamed)["app parse"].presence, Presence::Vanished);
  EXPECT_EQ(rows_by_name(renamed)["app read"].presence, Presence::New);
  EXPECT_FALSE(renamed.fails());
  EXPECT_FALSE(after_change({{"app", "parse", 0}, {"app", "sum", 3000}}).fails()) << "inlined";
  EXPECT_FALSE(after_change({{"app", "sum", 1200}, {"app", "add", 800}}).fails()) << "split";

  EXPECT_TRUE(rows_by_name(after_change({{"app", "log", 150}}))["app log"].fails);
  EXPECT_TRUE(rows_by_name(after_change(
      {{"app", "parse", 0}, {"app", "read", 1000}, {"libc.so.6", "malloc", 1180}}))["libc.so.6 malloc"]
                  .fails);
  EXPECT_TRUE(after_change({{"app", "parse", 1300}, {"app", "sum", 1700}}).fails())
      << "a gain elsewhere is no excuse";
}

TEST(Gate, ExcusesTheRenamedRowAndNotTheNewOneBesideIt) {
  const Comparison comparison =
      after_change({{"app", "parse", 0}, {"app", "read", 1000}, {"app", "log", 1500}});
  auto rows = rows_by_name(comparison);
  EXPECT_TRUE(rows["app log"].fails);
  EXPECT_EQ(figures_of(rows["app read"], CostFormat(comparison.events[0], false)).back(), "slower (excused)");
  EXPECT_THAT(outcome_of(comparison), HasSubstr("Excused: 1 row whose cost may have moved"));
}

TEST(Gate, BlamesTheLargestOfUnrelatedNewRows) {
  auto rows = rows_by_name(compare_runs(
      steady_runs(program), steady_runs({{"other", "a", 4000}, {"other", "b", 2000}, {"other", "c", 80}})));
  EXPECT_TRUE(rows["other a"].fails);
  EXPECT_TRUE(rows["other b"].fails);
  EXPECT_TRUE(rows["other c"].is_excused);
}

TEST(Interval, OfTheTotalStaysWideWhenRunsAgreeByLuck) {
  const std::vector lucky(2, made_up_run({{"app", "f", 1000}}));
  // 1% a run, and 2.498 standard errors for the total's quarter of the 5%.
  EXPECT_NEAR(compare_runs(lucky, lucky).events[0].total.estimate.high / made_up_period, 24.98, 0.01);
}

TEST(Wording, SharesChangeInTheTermsOfTheLimit) {
  Options options = usual_options();
  options.shares = true;
  const Comparison comparison = after_change({{"app", "parse", 1800}, {"app", "log", 200}}, options);
  const CostFormat format(comparison.events[0], true);
  auto rows = rows_by_name(comparison);
  EXPECT_THAT(figures_of(rows["app parse"], format),
              ElementsAre("25.00%", "36.00%", "+44.0%", testing::_, "slower (fails)"));
  EXPECT_THAT(figures_of(rows["app log"], format)[3], testing::EndsWith(" pp"));
  EXPECT_THAT(outcome_of(comparison), HasSubstr("1 row surely grew by more than 5% of its own share."));
}

TEST(Wording, TimesHaveTheNearestUnit) {
  for (const auto& [cost, text] :
       {std::pair{472'570.0, "472.6 us"}, {4'725'700.0, "4.73 ms"}, {4.7257e9, "4725.7 ms"}})
    EXPECT_EQ(CostFormat({.unit = "nanoseconds", .total = {.estimate = {cost, cost}}}, false)(cost), text);
}

TEST(Wording, NamesThatWouldCollideStayWhole) {
  const auto runs =
      steady_runs({{"app", "put(int)", 300}, {"app", "put(char)", 200}, {"app", "get(int)", 100}});
  const Comparison comparison = compare_runs(runs, runs);
  const ShownNames names(comparison.events[0], comparison.options, {.shorten = true});
  auto rows = rows_by_name(comparison);
  EXPECT_THAT(names.of(rows["app put(int)"]), ElementsAre("app", "put(int)"));
  EXPECT_THAT(names.of(rows["app get(int)"]), ElementsAre("app", "get(…)"));
}

// 100 functions with costs that fall off as 1/rank, so that the first has a fifth of the time. Runs vary as a
// whole and each function by itself, which together is several times the sampling variance.
std::vector<Run> noisy_runs(std::mt19937& random, size_t count, double first_factor) {
  std::normal_distribution<double> normal;
  std::vector<Run> runs;
  while (runs.size() < count) {
    const double speed = std::exp(0.02 * normal(random));
    Spending spending;
    for (int rank = 1; rank <= 100; ++rank) {
      const double mean =
          5000.0 / rank * speed * std::exp(0.03 * normal(random)) * (rank == 1 ? first_factor : 1);
      spending.push_back(
          {"app", "f" + std::to_string(rank), std::poisson_distribution<uint64_t>(mean)(random)});
    }
    runs.push_back(made_up_run(spending));
  }
  return runs;
}

TEST(Simulation, FalseAlarmsAreRareAndSlowdownsAreFound) {
  constexpr int trials = 200;
  std::mt19937 random(1);
  int alarms = 0;
  int found = 0;
  int covered = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const auto base = noisy_runs(random, 5, 1);
    const Comparison same = compare_runs(base, noisy_runs(random, 5, 1));
    alarms += same.events[0].total.has_changed() || !changes_of(same).empty() ? 1 : 0;
    const RowChange slow = rows_by_name(compare_runs(base, noisy_runs(random, 5, 1.2)))["app f1"];
    found += slow.verdict == Verdict::Slower ? 1 : 0;
    covered +=
        slow.estimate.low <= 1000.0 * made_up_period && 1000.0 * made_up_period <= slow.estimate.high ? 1 : 0;
  }
  EXPECT_LE(alarms, trials * 5 / 100);
  EXPECT_GE(found, trials * 90 / 100);
  EXPECT_GE(covered, trials * 95 / 100);
}

TEST(Events, MustMeasureTheSame) {
  auto cycles = made_up_run(program);
  cycles.events[0].name = cycles.events[0].measures = "cycles";
  EXPECT_THAT([&] { compare_runs({made_up_run(program)}, {cycles}); },
              testing::ThrowsMessage<Error>(HasSubstr("run has cpu-clock, and run has cycles")));

  auto both = made_up_run(program);
  both.events.insert(both.events.begin(), cycles.events[0]);
  EXPECT_THAT([&] { compare_runs({made_up_run(program)}, {both}); },
              testing::ThrowsMessage<Error>(HasSubstr("--event")));
  Options options = usual_options();
  options.filter.events = {"cpu-clock"};
  EXPECT_EQ(compare_runs({made_up_run(program)}, {both}, options).events.size(), 1);
}

TEST(Events, ExactCountsHaveNoSamplingNoise) {
  const auto faults = [](uint64_t count) {
    auto run = made_up_run({{"app", "f", 1}, {"app", "g", 1}});
    run.events[0] = {"faults",
                     "page-faults",
                     "events",
                     {count + 50, count + 50},
                     {{{"app", "f"}, {count, count}}, {{"app", "g"}, {50, 50}}}};
    return std::vector(3, run);
  };
  EXPECT_THAT(changes_of(compare_runs(faults(50), faults(53))), ElementsAre("app f slower"));
}

}  // namespace
}  // namespace perfsift::diff
