// The measures in each command and format.
#include <nlohmann/json.hpp>

#include "schedule.h"

namespace perfsift::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

class Views : public Schedule {
 public:
  void write_nap(double length) {
    start(Style::Threads);
    exec(0, 10, "app");
    sample(10, 10, "work start");
    switch_out(10, 10, asleep, "do_nanosleep nap");
    switch_in(10 + length, 10);
    switch_out(15 + length, 10, preempted, "work");
    switch_in(20 + length, 10);
    exit(20 + length, 10);
  }

  std::string report(const std::string& arguments) { return "perfsift report" + saved() + arguments; }
};

TEST_F(Views, TheTableShowsTimes) {
  write_nap(1500);
  EXPECT_THAT(run(report("--off-cpu")), HasSubstr("# Time off the CPU: 1.505 s\n"));
  EXPECT_THAT(rows(report("--off-cpu -g none")),
              ElementsAre("99.67% 1.500 s app sleeping timer [k] do_nanosleep",
                          "0.33% 5.000 ms app runnable - [k] work"));
  EXPECT_THAT(rows(report("--wall -g none -s sym --percent-limit 99 -F overhead_children,overhead_sys")),
              ElementsAre("99.67% 0.00% [k] start"));
}

TEST_F(Views, APlainReportOfSwitchesSaysThatItCounts) {
  write_nap(80);
  EXPECT_THAT(run(report("-e sched:sched_switch")), HasSubstr("# This counts switches"));
  EXPECT_THAT(run(report("-e cpu-clock")), testing::Not(HasSubstr("counts switches")));
}

TEST_F(Views, WhatCannotWorkIsRefused) {
  write_nap(80);
  for (const char* arguments :
       {"--wall --off-cpu", "--wall --metric total_weight", "--metric total_weight --wall",
        "--wall --mem-mode", "--wall -F total_weight", "--timeline --off-cpu"})
    EXPECT_THAT(refusal(report(arguments)), HasSubstr("not go with")) << arguments;
  EXPECT_THAT(refusal(report("-s state")), HasSubstr("needs --wall"));
  EXPECT_THAT(refusal("perfsift script --where wait=lock"), HasSubstr("needs --wall"));
  EXPECT_THAT(refusal("cat perf.data | perfsift report -i - --wall --time +1,+2"), HasSubstr("pipe"));
  EXPECT_THAT(refusal("perfsift report --wall -i $FIXTURES/demo/perf.data"),
              HasSubstr("perf record --switch-events"));
}

TEST_F(Views, ChoosingAnEventNeverTakesAwayTheStacksOfRunningTime) {
  write_nap(80);
  EXPECT_EQ(run(report("--wall -e sched:sched_switch")), run(report("--wall")));

  RecordingWriter faults({{.name = "cpu-clock", .type = 1, .records_switches = true},
                          {.name = "page-faults", .type = 1, .config = 2}});
  faults.sample({1}, {});
  write("faults.data", faults.as_file());
  for (const std::string measure : {"--wall", "--off-cpu"})
    EXPECT_THAT(refusal("perfsift report -i faults.data -e page-faults " + measure),
                HasSubstr("-e page-faults chooses none of those"));
}

TEST_F(Views, FoldedStacksHaveNanosecondsAndTakeStackFilters) {
  write_nap(80);
  EXPECT_THAT(rows(report("--wall --format folded")),
              ElementsAre("app;[no stack] 5000000", "app;start;nap;do_nanosleep 80000000",
                          "app;start;work 15000000"));
  EXPECT_THAT(rows(report("--off-cpu --format folded --focus nap --hide nanosleep")),
              ElementsAre("app;start;nap 80000000"));
}

TEST_F(Views, FirefoxHasTheWaitsUnlessAnEventIsChosen) {
  write_nap(80);
  const json thread = json::parse(run(report("--format firefox"))).at("threads").at(0);
  EXPECT_EQ(thread["samples"]["time"], json({10, 90, 95, 100}));
  EXPECT_EQ(thread["samples"]["weight"], json({10, 80, 5, 5}));
  EXPECT_EQ(thread["samples"]["threadCPUDelta"], json({10000, 0, 5000, 0}));
  EXPECT_EQ(thread["markers"]["startTime"], json({10, 95}));
  EXPECT_EQ(thread["markers"]["endTime"], json({90, 100}));
  EXPECT_EQ(thread["stringArray"][thread["markers"]["name"][0].get<size_t>()], "sleeping: timer");
  EXPECT_EQ(json::parse(run(report("--format firefox -e cpu-clock")))["threads"][0]["markers"]["length"], 0);
}

TEST_F(Views, ScriptSaysWhichSwitchesWerePreemptions) {
  write_nap(80);
  std::vector<bool> preemptions;
  for (const std::string& line :
       lines_of(run("perfsift script --format jsonl --show-switch-events" + saved())))
    if (const json record = json::parse(line); record.value("out", false))
      preemptions.push_back(record.at("preempt"));
  EXPECT_THAT(preemptions, ElementsAre(false, true));
}

TEST_F(Views, DiffFailsForOneWaitThatGrewAlsoAgainstABaseline) {
  write_nap(100);
  run("perfsift report --wall -s dso,sym --format json -o old.json" + saved("old.data"));
  for (const auto& [length, status] : {std::pair{101, 0}, {300, 1}}) {
    write_nap(length);
    saved("new.data");
    for (const std::string base : {"old.data", "old.json"})
      EXPECT_EQ(
          attempt("perfsift diff --wall --kallsyms kallsyms --fail-above 10 " + base + " new.data").status,
          status)
          << base << length;
  }
}

TEST_F(Views, TheTimelineDrawsStatesAndItsRangesHoldTheStalls) {
  write_nap(80);
  EXPECT_THAT(rows(report("--timeline --time +0,+0.099")),
              ElementsAre("10:app ##########" + std::string(80, '.') + "#####----",
                          "10:app 80.000 ms sleeping: timer --tid 10 --time +0.010000,+0.090000",
                          "10:app 4.000 ms runnable --tid 10 --time +0.095000,+0.099000"));
  EXPECT_EQ(times("--wall -s wait --tid 10 --time +0.010000,+0.090000"), (Times{{"timer", 80}}));
}

}  // namespace
}  // namespace perfsift::test
