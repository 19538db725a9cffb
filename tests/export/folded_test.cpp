#include <fmt/format.h>

#include "base/text.h"
#include "exported.h"

namespace perfsift::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Key;
using testing::StartsWith;

class Folded : public Exported {};

Periods by_innermost_frame(const Periods& stacks) {
  Periods periods;
  for (const auto& [stack, period] : stacks) periods[stack.substr(stack.rfind(';') + 1)] += period;
  return periods;
}

TEST_F(Folded, HasTheProgramsTrueStackWithItsInlinedFrame) {
  REQUIRE_PERF();
  record_spin("--call-graph dwarf,1024");
  EXPECT_THAT(costliest(folded()), testing::AllOf(StartsWith("spin;_start;"), EndsWith(";main;mid;hot;inl")));
  EXPECT_THAT(costliest(folded("--no-inline")), EndsWith(";main;mid;hot"));
  EXPECT_EQ(costliest(folded("--max-stack 2")), "spin;mid;hot;inl");
  EXPECT_EQ(costliest(folded("-g none")), "spin;hot;inl");
}

TEST_F(Folded, NeedsNoCallChains) {
  REQUIRE_PERF();
  record_spin("");
  EXPECT_EQ(costliest(folded()), "spin;hot;inl");
  EXPECT_EQ(sum_of(folded()), sum_of(reported("-s comm")));
}

TEST_F(Folded, EqualsPerfScriptCollapsed) {
  REQUIRE_PERF();
  run("gcc -O0 -static -o stacks $PROGRAMS/stacks.c -pthread");
  record("-g ./stacks deep");
  Periods expected;
  std::string stack;
  uint64_t period = 0;
  for (const std::string& line : lines_of(run("$PERF script -F period,ip,sym --no-inline"))) {
    const std::vector<std::string_view> words = split(trim(line), ' ');
    if (line.starts_with('\t')) {
      stack = fmt::format(";{}{}", words.at(1), stack);
    } else if (!words.empty()) {
      period = std::stoull(line);
    } else {
      expected[std::exchange(stack, "")] += period;
    }
  }
  // Outside main, and in the C library, aliases and wild frame pointers make names differ.
  const auto from_main_to_spin = [](const Periods& stacks) {
    Periods kept;
    for (const auto& [frames, cost] : stacks)
      if (frames.find(";main;") != std::string::npos && frames.ends_with(";spin"))
        kept[frames.substr(frames.find(";main;"))] += cost;
    return kept;
  };
  ASSERT_FALSE(from_main_to_spin(expected).empty());
  EXPECT_EQ(from_main_to_spin(folded()), from_main_to_spin(expected));
}

TEST_F(Folded, GivesEachFunctionItsOwnCostInTheReport) {
  const Periods own = by_innermost_frame(folded(s390x + std::string("--no-inline")));
  const Periods expected = reported(s390x + std::string("-s sym -U"));
  ASSERT_GT(expected.size(), 3);
  for (const auto& [name, period] : expected)
    EXPECT_THAT(own, testing::Contains(testing::Pair(name, period)));
  EXPECT_THAT(own, testing::Contains(Key("[kernel.kallsyms]")));
}

TEST_F(Folded, DropsParametersAndNamesStrippedFunctionsByTheirBinary) {
  REQUIRE_PERF();
  run("g++ -O0 -o spin -x c++ $PROGRAMS/spin.c && strip -o bare spin --remove-section .note.gnu.build-id");
  record("-g ./spin 10");
  EXPECT_THAT(costliest(folded()), EndsWith(";main;mid;hot"));
  EXPECT_THAT(costliest(folded("--no-demangle")), EndsWith(";main;_Z3midl;_ZL3hotl"));
  record("./bare 10");
  const std::string start = run(R"sh(nm spin | sed -n 's/^0*\(.*\) t _ZL3hotl/\1/p' | tr -d '\n')sh");
  EXPECT_EQ(costliest(folded()), "bare;[bare+0x" + start + "]");
}

TEST_F(Folded, FiltersChooseWholeSamples) {
  const std::string in = s390x;
  const Periods in_library = folded(in + "-d libmix.so");
  EXPECT_EQ(sum_of(in_library), reported(in + "-s dso").at("libmix.so"));
  EXPECT_THAT(costliest(in_library), HasSubstr(";main;"));
  for (const std::string filter : {"-U", "--time 10%/2", "-p main -x", "-c workload"}) {
    EXPECT_GT(sum_of(folded(in + filter)), 0) << filter;
    EXPECT_EQ(sum_of(folded(in + filter)), sum_of(reported(in + filter + " -s comm"))) << filter;
  }
  EXPECT_THAT(folded(in + "-c nobody"), testing::IsEmpty());
}

TEST_F(Folded, SumsSeveralRecordingsAndCountsSamplesOnRequest) {
  Periods doubled = folded(s390x);
  for (auto& [stack, period] : doubled) period *= 2;
  EXPECT_EQ(folded(s390x + std::string("-i $FIXTURES/s390x/fp.data")), doubled);
  EXPECT_EQ(sum_of(folded(s390x + std::string("-g count"))),
            std::stoull(run(fmt::format("perfsift script {} --format jsonl | wc -l", s390x))));
}

TEST_F(Folded, KeepsEventsApart) {
  REQUIRE_PERF();
  record_spin("-e task-clock:u -e cpu-clock:u");
  Periods by_event;
  for (const auto& [stack, period] : folded()) by_event[stack.substr(0, stack.find(';'))] += period;
  EXPECT_THAT(by_event, testing::ElementsAre(Key("cpu-clock:u"), Key("cpu-clock:u_#2"), Key("task-clock:u")));
  EXPECT_EQ(sum_of(by_event), sum_of(reported("-s comm")));
}

TEST_F(Folded, IsReadByFlamegraphPlWhateverTheNames) {
  REQUIRE_PERF();
  record_odd_names();
  EXPECT_THAT(
      costliest(folded()),
      testing::AllOf(StartsWith("my_prog;"), EndsWith(fmt::format(R"(;{};=1+1;a:b "c"\x1b_12)", odd_main))));

  const std::string find = "$(command -v flamegraph.pl || ls /usr/share/perl5/Devel/NYTProf/flamegraph.pl)";
  if (attempt("test -n \"" + find + '"').status != 0) GTEST_SKIP() << "flamegraph.pl is not installed";
  const Outcome drawn = attempt("perfsift report --format folded 2>warnings | perl " + find + " | tr -d ,");
  EXPECT_EQ(drawn.err, "");
  EXPECT_THAT(drawn.out, HasSubstr(fmt::format("all ({} samples", sum_of(reported("-s comm")))));
  EXPECT_THAT(drawn.out, HasSubstr("<title>=1+1 ("));
}

class AnyExport : public Exported, public testing::WithParamInterface<std::string> {};

TEST_P(AnyExport, IsTheSameAtAnyThreadCountAndInAFile) {
  REQUIRE_PERF();
  run("gcc -O1 -g -o spin $PROGRAMS/spin.c");
  record("--call-graph dwarf,1024 sh -c './spin 20 & ./spin 20; wait'");
  const std::string command = "perfsift report -i perf.data -i perf.data --format " + GetParam();
  const std::string expected = run(command + " --jobs 1");
  EXPECT_GT(expected.size(), 50);
  for (const char* jobs : {"4", "7", "16"}) EXPECT_TRUE(run(command + " --jobs " + jobs) == expected) << jobs;
  EXPECT_EQ(run(command + " -o out"), "");
  EXPECT_TRUE(read("out") == expected);
}

TEST_P(AnyExport, RefusesWhatOnlyATableShowsAndLeavesNoFile) {
  const Outcome outcome =
      attempt(fmt::format("perfsift report {} -s dso -o out --format {}", s390x, GetParam()));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("--sort does not apply"));
  EXPECT_EQ(run("ls"), "");
}

INSTANTIATE_TEST_SUITE_P(Formats, AnyExport, testing::Values("folded", "flamegraph", "pprof", "firefox"),
                         [](const auto& format) { return format.param; });

TEST_F(Folded, HasThePeriodsOfOtherPeoplesRecordings) {
  REQUIRE_SHARED();
  REQUIRE_TOOL("zstd");
  for (const char* name : {"callgraph-3.8", "hybrid-zstd-dwarf-6.6", "lbr-callstack-5.4",
                           "group-read-lost-6.6", "branch-4.14", "tracepoints-6.6", "pipe-no-ids-4.14"}) {
    run(fmt::format("zstd -dqf $SHARED/recordings/public/{}.data.zst -o perf.data", name));
    EXPECT_EQ(sum_of(folded()), sum_of(reported("--no-branch-stack -s comm"))) << name;
  }
}

}  // namespace
}  // namespace perfsift::test
