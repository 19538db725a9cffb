#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "report/named.h"

namespace perfsift {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

class CallGraphs : public test::Named {
 public:
  void add_usual_stacks() {
    add("mab", 40);
    add("mcb", 25);
    add("ma", 20);
    add("maac", 10);
    add("md", 5);
  }
};

TEST_F(CallGraphs, ChildrenAreTheDefaultAndRecursionCountsOnce) {
  add_usual_stacks();
  EXPECT_THAT(report("-s sym -g none"),
              ElementsAre("100.00% 0.00% [k] m", "70.00% 20.00% [k] a", "65.00% 65.00% [k] b",
                          "35.00% 10.00% [k] c", "5.00% 5.00% [k] d"));
  EXPECT_THAT(report("-s sym -g none --max-stack 1 --percent-limit 30"), ElementsAre("65.00% 65.00% [k] b"));
  EXPECT_THAT(report("-s comm,sym -g none --hierarchy --percent-limit 70"),
              ElementsAre("100.00% 100.00% one", "100.00% 0.00% [k] m", "70.00% 20.00% [k] a"));
}

TEST_F(CallGraphs, CodeFiltersChooseSamplesAndKeepTheirCallers) {
  add_usual_stacks();
  EXPECT_THAT(report("-s sym -g none --symbols c"),
              ElementsAre("10.00% 10.00% [k] c", "10.00% 0.00% [k] a", "10.00% 0.00% [k] m"));
  EXPECT_THAT(report("-s sym -g none --symbols c,d --percentage relative --percent-limit 70"),
              ElementsAre("100.00% 0.00% [k] m"));
  EXPECT_THAT(attempt(command("--symbols cc")).err,
              HasSubstr("the filters leave no samples; did you mean c"));
  EXPECT_THAT(attempt(command("--pid 77")).err, HasSubstr("perf.data: the filters leave no samples"));
}

TEST_F(CallGraphs, AFunctionIsFoundByItsAliasesAndAnIfuncByItsVariants) {
  REQUIRE_PERF();
  write("copy.c", R"(#include <stdlib.h>
#include <string.h>
static inline __attribute__((always_inline)) void churn(char* to) { free(malloc(9)); memmove(to, to + 1, 900); }
int main(void) { static char bytes[999]; for (int i = 0; i < 4000000; i++) churn(bytes); })");
  run("gcc -O1 -g -fno-builtin copy.c -o copy");
  record("--call-graph dwarf,1024 ./copy");
  EXPECT_THAT(run("perfsift report --callers free"), HasSubstr("--main"));
  EXPECT_THAT(run("perfsift annotate churn"), testing::StartsWith("main "));
  if (run("perfsift report").find("__memmove_") == std::string::npos)
    GTEST_SKIP() << "libc has no debug symbols";
  EXPECT_THAT(run("perfsift report --callers memmove"), HasSubstr("--main"));
  EXPECT_THAT(run("perfsift annotate memmove"), testing::StartsWith("__memmove_"));
}

TEST_F(CallGraphs, GraphFromTheCaller) {
  add_usual_stacks();
  EXPECT_EQ(body("-s dso,sym m -g graph,6"), R"(
   100.00%     0.00%  [kernel.kallsyms]  [k] m
            |
            ---m
               |
               |--70.00%--a
               |          |
               |          |--40.00%--b
               |          |
               |           --10.00%--a
               |                     c
               |
                --25.00%--c
                          b
)");
}

TEST_F(CallGraphs, WithoutChildrenTheCalleeComesFirst) {
  add_usual_stacks();
  EXPECT_EQ(body("-s sym --no-children --percent-limit 50 -g graph,0,count"), R"(
    65.00%  [k] b
            |
            |--1--a
            |          m
            |
             --1--c
                       m
)");
  EXPECT_THAT(report("-s sym --no-children --symbols b -G -g folded"),
              ElementsAre("65.00% [k] b", "40.00% m;a;b", "25.00% m;c;b"));
  EXPECT_THAT(report("-s sym --no-children --symbols b -g flat,0,1,period"),
              ElementsAre("65.00% [k] b", "40", "b", "a", "m"));
}

TEST_F(CallGraphs, FractalSharesAreOfTheBranchAbove) {
  add_usual_stacks();
  EXPECT_EQ(body("-s sym --symbol-filter m -g fractal,22"), R"(
   100.00%     0.00%  [k] m
            |
            ---m
               |
               |--70.00%--a
               |          |
               |          |--80.00%--b
               |           --20.00%--[...]
               |
               |--25.00%--c
               |          b
                --5.00%--[...]
)");
}

TEST_F(CallGraphs, AddressesTellCallsApart) {
  add("ma", 3, {1}, 0, 8);
  add("ma", 1, {1}, 0, 16);
  EXPECT_THAT(report("-s sym --no-children -g folded,address"),
              ElementsAre("100.00% [k] a", "75.00% a+0x8;m+0x8", "25.00% a+0x10;m+0x10"));
}

TEST_F(CallGraphs, CallersAndCallees) {
  add_usual_stacks();
  EXPECT_EQ(body("--callers b"), R"(
    65.00%    65.00%  [kernel.kallsyms]  [k] b
            |--40.00%--a
            |           --40.00%--m
             --25.00%--c
                        --25.00%--m
)");
  EXPECT_THAT(report("--callers a -s sym"), ElementsAre("70.00% 20.00% [k] a", "--70.00%--m"));
  EXPECT_THAT(report("--callees a -s sym"),
              ElementsAre("70.00% 20.00% [k] a", "|--40.00%--b", "--10.00%--a", "--10.00%--c"));
  const test::Outcome outcome = attempt(command("--callers aa"));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("no function 'aa' is in any call chain; did you mean a"));
}

TEST_F(CallGraphs, ParentIsTheInnermostMatch) {
  add_usual_stacks();
  EXPECT_THAT(report("--no-children -g none -s parent -p '^[ac]$'"),
              ElementsAre("60.00% a", "35.00% c", "5.00% [other]"));
  EXPECT_THAT(report("--no-children -g none -s sym -p '^c' -x"), ElementsAre("25.00% [k] b", "10.00% [k] c"));
}

TEST_F(CallGraphs, AChainAtTheKernelsLimitIsMarkedAndCounted) {
  add(std::string(127, 'a'), 1);
  add("ma", 1);
  const test::Outcome outcome = attempt(command("-s sym -g none"));
  EXPECT_THAT(outcome.out, HasSubstr("[.] [truncated]"));
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("50.0% of the stacks were cut at the kernel's limit"),
                                          HasSubstr("kernel.perf_event_max_stack")));
}

TEST_F(CallGraphs, AFramePointerThatLoopsIsNoCut) {
  recording.sample({1}, {.ip = 1, .chain = std::vector<uint64_t>(127, 0xbad)});
  const test::Outcome outcome = attempt(command(""));
  EXPECT_THAT(outcome.out + outcome.err, testing::Not(testing::ContainsRegex("truncated|were cut")));
  EXPECT_THAT(outcome.err, HasSubstr("100.0% of the stacks have callers that lie in no code"));
}

TEST_F(CallGraphs, InsideExecAProcessHasNoStackToLack) {
  recording.sample({1},
                   {address_of('a') + 8,
                    1,
                    {perfdata::marker::kernel, address_of('a') + 8, perfdata::marker::user, 0x7000, 0x7100},
                    0,
                    perfdata::CpuMode::Kernel});
  EXPECT_THAT(attempt(command("")).err, HasSubstr("no map"));
  run("sed -i 's/ a$/ bprm_execve/' kallsyms");
  EXPECT_EQ(attempt(command("")).err, "");
}

TEST_F(CallGraphs, AnLbrStackReplacesTheUserChain) {
  constexpr uint64_t call_stack = 1 << 11;
  start({{.more_fields = perfdata::field::branch_stack,
          .branch_sample_type = call_stack,
          .has_call_chains = true}});
  recording.mmap({1}, 0x1000, 0x1000, 0, "/a");
  recording.sample({2}, {.ip = 0x1100,
                         .chain = {perfdata::marker::user, 0x1100, 0xbad},
                         .after_chain = {2, 0x1200, 0x10f0, 0, 0x1300, 0x11f0, 0}});
  EXPECT_THAT(script("-F ip"), ElementsAre("1100", "1200", "1300"));
}

// Chains by their first function, as `report -g folded` lists them.
using Chains = std::map<std::string, std::map<std::string, uint64_t>>;

Chains parse_folded(const std::vector<std::string>& lines) {
  Chains chains;
  std::string row;
  for (const std::string& line : lines) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (line.find("[k]") != std::string::npos) {
      row = words.back();
      continue;
    }
    std::string chain(words[1]);
    std::erase(chain, ';');
    chains[row][chain] += parse_integer<uint64_t>(words[0]).value();
  }
  return chains;
}

TEST_F(CallGraphs, RandomStacksGiveWhatAPlainCountDoes) {
  std::mt19937 random(7);
  std::map<std::string, uint64_t> children;
  Chains downward;
  Chains upward;
  for (uint64_t time = 1; time <= 20'000; ++time) {
    std::string stack(1 + random() % 6, 'a');
    for (char& frame : stack) frame = static_cast<char>('a' + random() % 4);
    const uint64_t period = 1 + random() % 9;
    add(stack, period, {time, static_cast<int32_t>(1 + random() % 2)}, 0, 8 + random() % 3);
    for (const char function : std::set(stack.begin(), stack.end())) {
      const std::string name(1, function);
      children[name] += period;
      downward[name][function == stack.back() ? stack : stack.substr(stack.find(function))] += period;
      upward[name][std::string(
          stack.rbegin() + static_cast<ptrdiff_t>(stack.size() - 1 - stack.rfind(function)), stack.rend())] +=
          period;
    }
  }
  const json document = json::parse(run(command("-s sym -g none --format json")));
  std::map<std::string, uint64_t> reported;
  for (const json& row : document["events"][0]["rows"]) reported[row["sym"]] = row["children"]["period"];
  EXPECT_EQ(reported, children);
  EXPECT_TRUE(parse_folded(report("-s sym -g folded,0,caller,period")) == downward);
  EXPECT_TRUE(parse_folded(report("-s comm,sym -g folded,0,callee,period")) == upward);
  for (const std::string arguments : {"", "-g fractal,5,address", "-s sym,pid --hierarchy --format json"})
    EXPECT_TRUE(run(command(arguments + " -j1")) == run(command(arguments + " -j5"))) << arguments;
}

TEST_F(CallGraphs, ChildrenEqualThoseOfOtherMachinesOwnPerfs) {
  REQUIRE_SHARED();
  // Less nameless code, which perf lists by address, and what is not at hand.
  const std::string named = R"( | grep -E ' (workload|lib[a-z]+\.so[.0-9]*) +\[\.\] [a-z_]' | sort)";
  for (const std::string arch : {"s390x", "aarch64"}) {
    const Lines expected =
        rows(fmt::format("cat $SHARED/recordings/{}/expected/fp.children.txt{}", arch, named));
    ASSERT_GT(expected.size(), 15);
    EXPECT_EQ(rows(fmt::format("cd $SHARED/recordings/{} && perfsift report -i fp.data --symfs symfs "
                               "--no-inline -g none -n -s dso,sym{}",
                               arch, named)),
              expected)
        << arch;
  }
}

TEST_F(CallGraphs, VerboseMarksWhatCanBeAnnotated) {
  const std::string shown =
      run("perfsift report -i $FIXTURES/s390x/fp.data --symfs $FIXTURES/s390x/symfs -v --no-children");
  EXPECT_THAT(shown, HasSubstr("→ foo  workload\n"));
  EXPECT_THAT(shown, testing::AllOf(HasSubstr("  libc.so.6\n"),
                                    testing::Not(testing::ContainsRegex("→ [^ ]+  libc.so.6"))));
}

TEST_F(CallGraphs, InlinedFunctionsAreFramesUnlessTurnedOff) {
  const std::string demo = "perfsift report -i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo -g none ";
  EXPECT_THAT(run(demo), HasSubstr("0.00%  ledger   ledger         [.] random_number (inlined)\n"));
  EXPECT_THAT(run(demo + "--no-inline"), testing::Not(HasSubstr("random_number")));
  EXPECT_THAT(rows(demo + "--no-children -F srcfile,srcline --percent-limit 50"),
              ElementsAre("ledger.c ledger.c:29"));
}

TEST_F(CallGraphs, NamesAreShortOnATerminalOnly) {
  write("kallsyms", fmt::format("{:x} T _text\n{:x} T _ZN3app3sumIiEET_S1_\n{:x} T end\n", text,
                                address_of('a'), address_of('b')) +
                        end_of_text());
  add("a", 1);
  EXPECT_THAT(run(command("")), HasSubstr("int app::sum<int>(int)"));
  EXPECT_THAT(run(command("--short-names")), HasSubstr("app::sum<…>(…)"));
  EXPECT_THAT(run("script -qec '" + command("") + "' /dev/null"), HasSubstr("app::sum<…>(…)"));
  EXPECT_THAT(run(command("--no-demangle --symbols app::sum -s sym")), HasSubstr("[k] _ZN3app3sumIiEET_S1_"));
}

}  // namespace
}  // namespace perfsift
