#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "report/named.h"

namespace perfsift {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

class ReportTable : public test::Named {
 public:
  ReportTable() {
    start({{}, {.name = "misses"}});
    add("a", 50, {1'000'000'000, 1, 1, 0});
    add("a", 10, {1'150'000'000, 1, 1, 1}, 0, 0x20);
    add("b", 30, {1'200'000'000, 2, 2, 1});
    recording.sample({2'000'000'000, 2, 2, 1}, {.ip = 0x1234, .period = 10});
  }
};

TEST_F(ReportTable, HasPerfsLayoutWithoutTrailingBlanks) {
  EXPECT_EQ(run(command("--stdio -n")), R"(#
# Total Lost Samples: 0
#
# Samples: 4  of event 'cycles'
# Event count (approx.): 100
#
# Overhead       Samples  Command  Shared Object      Symbol
# ........  ............  .......  .................  ......................
#
    60.00%             2  one      [kernel.kallsyms]  [k] a
    30.00%             1  two      [kernel.kallsyms]  [k] b
    10.00%             1  two      [unknown]          [.] 0x0000000000001234


)");
}

TEST_F(ReportTable, RowsOfEqualCostAreInTheOrderOfTheirNames) {
  std::mt19937 random(1);
  std::set<std::string> names;
  while (names.size() < 5000) {
    std::string name(1 + random() % 30, 'a');
    for (char& letter : name) letter = random() % 8 == 0 ? 'b' : letter;
    names.insert(name);
  }
  std::vector<std::string> shuffled(names.begin(), names.end());
  std::ranges::shuffle(shuffled, random);
  start({{}});
  for (int32_t pid = 10; const std::string& name : shuffled) {
    recording.comm({0, ++pid}, name);
    add("a", 1, {1, pid});
  }
  EXPECT_TRUE(report("-q -j3 -F comm") == Lines(names.begin(), names.end()));
}

TEST_F(ReportTable, TracepointsAreCountedByWhatScriptPrints) {
  REQUIRE_SHARED();
  REQUIRE_TOOL("zstd");
  run("zstd -dq $SHARED/recordings/public/tracepoints-6.6.data.zst -o perf.data");
  const std::string report = "perfsift report -j3 --no-children -g none --format json -s ";
  const std::string script = "perfsift script --format jsonl -F event,trace | jq -r ";
  const Lines expected =
      rows(script + R"('.event + "|" + .trace' | sort | uniq -c | sed 's/ *//; s/ [^|]*|/ /' | sort)");
  EXPECT_GT(expected.size(), 10);
  EXPECT_EQ(rows(report + R"sh(trace | jq -r '.events[].rows[] | "\(.samples) \(.trace)"' | sort)sh"),
            expected);
  EXPECT_EQ(
      rows(report + R"(prev_state | jq '[.events[].rows[] | select(.prev_state != "N/A").samples] | add')"),
      rows(script + ".trace | grep -c ' ==> '"));
}

TEST_F(ReportTable, HierarchyIndentsEachLevel) {
  EXPECT_EQ(body("-s comm,symoff --hierarchy"), R"(
    60.00%     one
       50.00%     [k] a+0x8
       10.00%     [k] a+0x20
    40.00%     two
       30.00%     [k] b+0x8
       10.00%     [.] 0x0000000000001234
)");
}

TEST_F(ReportTable, KeysAndFieldsGoInAnyOrder) {
  EXPECT_THAT(report("-s cpu,pid"), ElementsAre("50.00% 000 1:one", "40.00% 001 2:two", "10.00% 001 1:one"));
  EXPECT_THAT(report("-s time,overhead --time-quantum 250ms"),
              ElementsAre("90.00% 1.000000", "0.00% 1.250000", "0.00% 1.500000", "0.00% 1.750000",
                          "10.00% 2.000000"));
  EXPECT_THAT(report("-s time --time-quantum 1s"), ElementsAre("90.00% 1.000000", "10.00% 2.000000"));
  EXPECT_THAT(report("-F period,comm"), ElementsAre("60 one", "40 two"));
  EXPECT_THAT(report("-F sample -s dso"), ElementsAre("3 [kernel.kallsyms]", "1 [unknown]"));
  EXPECT_THAT(report("-s comm --show-cpu-utilization --show-total-period"),
              ElementsAre("60.00% 60.00% 0.00% 60 one", "40.00% 30.00% 10.00% 40 two"));
  EXPECT_THAT(report("-s +cpu --percent-limit 40"), ElementsAre("50.00% one [kernel.kallsyms] [k] a 000"));
}

TEST_F(ReportTable, WidthsClipAndASeparatorPadsNothing) {
  EXPECT_THAT(run(command("-w 10,2,4 --percent-limit 50")), HasSubstr("\n      60.00%  on  [ker  [k] a\n"));
  EXPECT_THAT(
      run(command("-t ';' -n")),
      HasSubstr("# Overhead;Samples;Command;Shared Object;Symbol\n60.00%;2;one;[kernel.kallsyms];[k] a\n"));
}

TEST_F(ReportTable, TaskAndCodeFiltersKeepTheTotal) {
  EXPECT_THAT(report("-s dso,comm --comms two"), ElementsAre("30.00% [kernel.kallsyms]", "10.00% [unknown]"));
  EXPECT_THAT(report("-s comm --pid 2"), ElementsAre("40.00% two"));
  EXPECT_THAT(report("-s comm --tid 1"), ElementsAre("60.00% one"));
  EXPECT_THAT(report("-s comm --dsos '[unknown]'"), ElementsAre("10.00% two"));
  EXPECT_THAT(report("-s sym --symbols a,b --percentage relative"),
              ElementsAre("66.67% [k] a", "33.33% [k] b"));
  EXPECT_THAT(report("-s comm -U"), ElementsAre("60.00% one", "30.00% two"));
}

TEST_F(ReportTable, TimeAndCpuFiltersChangeTheTotal) {
  EXPECT_THAT(report("-s comm --cpu 1-3"), ElementsAre("80.00% two", "20.00% one"));
  EXPECT_THAT(report("-s comm --time 1.15,1.2"), ElementsAre("75.00% two", "25.00% one"));
  EXPECT_THAT(report("-s comm --time ',1 1.9,'"), ElementsAre("83.33% one", "16.67% two"));
  EXPECT_THAT(report("-F period --time 10%/2"), ElementsAre("10"));
  EXPECT_THAT(report("-F period --time 0%-20%,90%-100%"), ElementsAre("70"));
}

TEST_F(ReportTable, GroupPutsEventsSideBySide) {
  add("b", 5, {3}, 1);
  EXPECT_THAT(report("-s sym --group -n --percent-limit 20"),
              ElementsAre("60.00% 0.00% 2 0 [k] a", "30.00% 100.00% 1 1 [k] b"));
  EXPECT_THAT(run(command("--group")), HasSubstr("of events 'cycles, misses'"));
}

TEST_F(ReportTable, SeveralRecordingsAddUp) {
  write("other.data", recording.as_pipe());
  EXPECT_THAT(report("-F sample,period,comm -i perf.data -i other.data"),
              ElementsAre("4 120 one", "4 80 two"));
}

TEST_F(ReportTable, JsonAndCsvHaveTheSameRows) {
  const json flat = json::parse(run(command("-s comm,sym --format json")));
  EXPECT_EQ(flat["version"], 1);
  const json& first = flat["events"][0]["rows"][0];
  EXPECT_EQ(std::tuple(first["comm"], first["sym"], first["percent"], first["samples"], first["period"]),
            std::tuple("one", "a", 60, 2, 60));
  const json nested = json::parse(run(command("-s comm,sym --hierarchy --format json")));
  EXPECT_EQ(nested["events"][0]["rows"][1]["rows"][0]["sym"], "b");
  EXPECT_EQ(run(command("-s comm,sym --hierarchy --format csv --percent-limit 50")),
            "event,level,comm,sym,percent,samples,period\ncycles,0,one,,60.0000,2,60\ncycles,1,one,a,60.0000,"
            "2,60\n");
}

TEST_F(ReportTable, HeaderAndStatistics) {
  EXPECT_THAT(run(command("--header-only")),
              testing::AllOf(HasSubstr("# event : name = misses,"), testing::Not(HasSubstr("Overhead"))));
  EXPECT_THAT(run(command("--header")),
              testing::AllOf(HasSubstr("# event : name = misses,"), HasSubstr("Overhead")));
  EXPECT_THAT(report("--stats"), ElementsAre("Aggregated stats:", "TOTAL events: 7", "MMAP events: 1 (14.3%)",
                                             "COMM events: 2 (28.6%)", "SAMPLE events: 4 (57.1%)",
                                             "cycles stats:", "SAMPLE events: 4"));
}

TEST_F(ReportTable, ColourOnlyWhenAskedOrOnATerminal) {
  EXPECT_THAT(run(command("")), testing::Not(HasSubstr("\033")));
  EXPECT_THAT(run(command("--color")), HasSubstr("\033[31m60.00%\033[m"));
  EXPECT_THAT(run("TERM=xterm NO_COLOR= script -qec '" + command("") + "' /dev/null"),
              HasSubstr("\033[31m60.00%"));
  EXPECT_THAT(run("TERM=xterm NO_COLOR=1 script -qec '" + command("") + "' /dev/null"),
              testing::Not(HasSubstr("\033")));
}

TEST_F(ReportTable, BranchesCountOnceEachAndEmptySlotsNotAtAll) {
  start({{.more_fields = perfdata::field::branch_stack}});
  constexpr uint64_t mispredicted = 1;
  constexpr uint64_t predicted = 2;
  recording.sample(
      {1}, {.period = 500,
            .after_chain = {4, address_of('a'), address_of('b'), predicted, address_of('a'), address_of('b'),
                            predicted, address_of('b'), 0x1234, mispredicted, 0, 0, predicted}});
  EXPECT_THAT(report(""), ElementsAre("66.67% one [kernel.kallsyms] [k] a [k] b -",
                                      "33.33% one [kernel.kallsyms] [k] b [.] 0x0000000000001234 -"));
  EXPECT_THAT(report("-b -s dso_to,mispredict"),
              ElementsAre("66.67% [kernel.kallsyms] N", "33.33% [unknown] Y"));
  EXPECT_THAT(report("--no-branch-stack -F period,comm"), ElementsAre("500 one"));
}

TEST_F(ReportTable, MemoryModeLeavesOutTheKeysThatWereNotRecorded) {
  const std::string out =
      run("perfsift report --mem-mode -i $FIXTURES/sharing/perf.data --symfs $FIXTURES/sharing 2>/dev/null");
  EXPECT_THAT(out, HasSubstr("Data Symbol"));
  EXPECT_THAT(out, testing::Not(HasSubstr("Local Weight")));
  EXPECT_THAT(refusal(command("--mem-mode")), HasSubstr("needs a recording made with perf mem record"));
}

TEST_F(ReportTable, MemoryKeysAgreeWithPerf) {
  REQUIRE_SHARED();
  EXPECT_THAT(
      rows(
          "zstd -dc $SHARED/recordings/public/mem-weight-struct-5.17.data.zst | "
          "perfsift report -i - --mem-mode -s weight,mem,symbol_daddr,snoop,tlb,locked --percent-limit 13.5"),
      ElementsAre("14.43% 249 LFB/MAB hit [k] 0xffffc36ac0131180 None L1 or L2 hit No",
                  "13.91% 240 L3 hit [.] 0x0000448253ad3300 None L2 miss No"));
}

TEST_F(ReportTable, ExcerptsShowTheInstructionUnderItsRow) {
  const std::string demo =
      "perfsift report -i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo --no-children -g none -s "
      "symoffexcerpt "
      "--percent-limit 20";
  EXPECT_THAT(run(demo), testing::AllOf(HasSubstr("[.] find_account+0x"),
                                        HasSubstr("while (account->number != number)"), HasSubstr("cmp ")));
  EXPECT_THAT(json::parse(run(demo + " --format json"))["events"][0]["rows"][0]["excerpt"].dump(),
              HasSubstr("cmp "));
}

TEST_F(ReportTable, StrippedCodeHasARowForEachFunction) {
  REQUIRE_PERF();
  const std::string start =
      run("gcc -O1 $PROGRAMS/spin.c -o spin && nm spin | awk '/ hot$/ { printf \"%s\", $1 }' && strip spin");
  record("./spin 20");
  EXPECT_THAT(rows("perfsift report -F sym --percent-limit 50"), ElementsAre("[.] 0x" + start));
}

}  // namespace
}  // namespace perfsift
