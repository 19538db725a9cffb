#include <fmt/format.h>

#include <sstream>

#include "exported.h"

namespace perfsift::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Pprof : public Exported {
 public:
  // Go compiles its pprof on first use, so its cache must outlive the test.
  std::string pprof(const std::string& report_arguments, const std::string& arguments) const {
    return run(
        fmt::format("perfsift report --format pprof -o out.pb.gz {} && "
                    "GOCACHE=${{GOCACHE:-'{}'}} GOTOOLCHAIN=local GOFLAGS= go tool pprof {} out.pb.gz",
                    report_arguments, build_path("go-cache"), arguments));
  }

  // Each function's own nanoseconds.
  Periods top(const std::string& report_arguments, const std::string& arguments = "") const {
    const std::string text = pprof(report_arguments, "-top -nodefraction=0 -unit=ns " + arguments);
    Periods periods;
    for (const std::string& line : lines_of(text.substr(text.find("cum%\n") + 5))) {
      std::istringstream words(line);
      std::string flat;
      std::string name;
      words >> flat >> name >> name >> name >> name >> std::ws;
      std::getline(words, name);
      periods[name] += std::stoull(flat);
    }
    return periods;
  }
};

TEST_F(Pprof, GivesEachFunctionItsOwnCostInTheReport) {
  REQUIRE_TOOL("go");
  const Periods own = top(s390x, "-noinlines");
  EXPECT_EQ(sum_of(own), sum_of(reported(s390x + std::string("-s comm"))));
  for (const auto& [name, period] : reported(s390x + std::string("-s sym -U")))
    EXPECT_THAT(own, testing::Contains(testing::Pair(name, period)));
  EXPECT_THAT(pprof(s390x + std::string("-c nobody"), "-raw"), HasSubstr("samples/count cpu/nanoseconds"));
}

TEST_F(Pprof, FiltersStacksAsWeDo) {
  REQUIRE_TOOL("go");
  for (const auto& [ours, theirs] : {std::pair{"--focus libm", "-focus libm"},
                                     {"--ignore 'foo|walk'", "-ignore 'foo|walk'"},
                                     {"--hide libm", "-hide libm"},
                                     {"--show workload.c", "-show workload.c"},
                                     {"--prune-from 'mix|run_round'", "-prune_from 'mix|run_round'"}}) {
    const Periods filtered = top(s390x + std::string(ours));
    EXPECT_EQ(filtered, top(s390x, theirs)) << ours;
    EXPECT_GT(sum_of(filtered), 0) << ours;
  }
}

TEST_F(Pprof, HasBuildIdsLinesInlinedFramesAndThreads) {
  REQUIRE_PERF();
  REQUIRE_TOOL("go");
  record_spin("--call-graph dwarf,1024");
  const std::string raw = pprof("", "-raw");
  const std::string build_id = run("readelf -n spin | sed -n 's/.*Build ID: //p' | tr -d '\\n'");
  EXPECT_THAT(raw, ContainsRegex("Mappings\n1: [^\n]*/spin " + build_id + " .FN..FL..LN..IN."));
  EXPECT_THAT(raw, ContainsRegex("M=1 inl [^\n]*/spin.c:8[^\n]*\n +hot [^\n]*/spin.c:12"));
  EXPECT_THAT(raw, ContainsRegex("M=1 mid [^\n]*/spin.c:17"));
  EXPECT_THAT(raw, ContainsRegex("comm:.spin.\n +pid:.[0-9]+. tid:"));
  EXPECT_EQ(costliest(top("")), "inl (inline)");
}

// pprof finds the code from the mapping's offset, which lld and non-PIE links make differ from addresses.
TEST_F(Pprof, LeadsPprofToTheSampledInstructions) {
  REQUIRE_PERF();
  REQUIRE_TOOL("go");
  REQUIRE_TOOL("ld.lld");
  for (const char* link : {"", "-no-pie", "-fuse-ld=lld"}) {
    record_spin("", link);
    run("perfsift report --format pprof -o out.pb.gz");
    // With -symbolize=force it throws our names away and looks up our addresses.
    EXPECT_THAT(costliest(top("", "-symbolize=force -noinlines")), "hot") << link;
  }
}

TEST_F(Pprof, HasValuesForEachEvent) {
  REQUIRE_PERF();
  REQUIRE_TOOL("go");
  record_spin("-e task-clock:u");
  Periods expected;
  for (const auto& [stack, period] : folded()) expected[stack.substr(0, stack.find(';'))] += period;
  ASSERT_EQ(expected.size(), 2);
  for (const auto& [event, period] : expected) EXPECT_EQ(sum_of(top("", "-sample_index=" + event)), period);
}

TEST_F(Pprof, KeepsOddNames) {
  REQUIRE_PERF();
  REQUIRE_TOOL("go");
  record_odd_names();
  const Periods own = top("");
  EXPECT_EQ(costliest(own), R"(a;b "c"\x1b 12)");
  EXPECT_TRUE(own.contains(odd_main) && own.contains(odd_mid));
}

TEST_F(Pprof, HasTheLineWhereEachFunctionStarts) {
  REQUIRE_TOOL("go");
  const std::string raw = pprof("-i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo", "-raw");
  for (const char* function : {"find_account", "checksum", "main", "random_number"}) {
    const std::string line = run(fmt::format(
        "grep -nE '^[a-zA-Z].* {}\\(' $FIXTURES/demo/opt/demo/ledger.c | cut -d: -f1 | tr -d '\\n'",
        function));
    EXPECT_THAT(raw, ContainsRegex(fmt::format(" {} [^\n]* s={}[(\n]", function, line)));
  }
}

TEST_F(Pprof, OpensOnNumbersOfSamplesIfTheGraphCountsThem) {
  REQUIRE_TOOL("go");
  const std::string demo = "-i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo";
  EXPECT_THAT(pprof(demo, "-top"), HasSubstr("Type: cpu\n"));
  EXPECT_THAT(pprof(demo + " -g count", "-top"), HasSubstr("Type: samples\n"));
}

TEST_F(Pprof, HasTheWarningsAsComments) {
  REQUIRE_TOOL("go");
  EXPECT_THAT(pprof("-i $FIXTURES/demo/perf.data", "-comments"),
              ContainsRegex("Warning: .*no names.*ledger"));
}

}  // namespace
}  // namespace perfsift::test
