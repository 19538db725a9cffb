#include <nlohmann/json.hpp>
#include <sstream>

#include "support/sandbox.h"

namespace perfsift::test {
namespace {

struct HotProgram {
  std::string name;
  std::string tool;
  std::string build;  // makes `hot`
  std::string argument;
  std::string function;
  std::string field;
};

class HotField : public Sandbox, public testing::WithParamInterface<HotProgram> {};

// The walks are cut short to keep the test quick, so only their own samples count.
TEST_P(HotField, HasNineTenthsOfTheCost) {
  const HotProgram& program = GetParam();
  REQUIRE_PERF();
  REQUIRE_TOOL(program.tool);
  run("sed 's/20000000/1500000/; s/1 << 22/1 << 21/; s/noipa/noinline/' $PROGRAMS/stalls.c >stalls.c; " +
      program.build);
  record("-F 10000 ./hot " + program.argument);
  const std::string report = run("perfsift report -s typeoff --percentage relative -S " + program.function);
  EXPECT_THAT(report, testing::HasSubstr(
                          "# Skid: imprecise samples are blamed on the instruction that ran before them"));
  const std::vector<std::string> lines = lines_of(report);
  const auto first =
      std::ranges::find_if(lines, [](const std::string& line) { return line.starts_with(' '); });
  ASSERT_NE(first, lines.end());
  EXPECT_THAT(*first, testing::EndsWith("%  " + program.field));
  EXPECT_GE(std::stod(*first), 90) << report;
}

const std::string stalled_field = "struct node +48 (link.next)";
const std::string inherited_field = "class app::Node +40 (Linked::next)";
const std::string element_field = "struct app::Record +40 (successor)";

INSTANTIATE_TEST_SUITE_P(
    Programs, HotField,
    testing::Values(
        HotProgram{"Gcc", "gcc", "gcc -O2 -g -fno-ipa-cp stalls.c -o hot", "", "chase", stalled_field},
        HotProgram{"GccUnoptimised", "gcc", "gcc -O0 -g stalls.c -o hot", "", "chase", stalled_field},
        HotProgram{"Clang", "clang", "clang -O2 -g stalls.c -o hot", "", "chase", stalled_field},
        HotProgram{"ClangUnoptimised", "clang", "clang -O0 -g stalls.c -o hot", "", "chase", stalled_field},
        HotProgram{"InheritanceWithLto", "g++",
                   "g++ -O2 -g -flto -fno-ipa-cp -fno-ipa-sra $PROGRAMS/types/hot.cpp -o hot", "ring",
                   "walk_ring", inherited_field},
        HotProgram{"VectorWithSplitDwarf", "clang++",
                   "clang++ -O2 -g -gsplit-dwarf -c $PROGRAMS/types/hot.cpp && clang++ hot.o -o hot",
                   "vector", "walk_vector", element_field},
        HotProgram{"Rust", "rustc", "rustc -O -g $PROGRAMS/types/hot.rs -o hot", "", "hot::walk",
                   "hot::Record +40 (route.successor)"}),
    [](const auto& program) { return program.param.name; });

using RecordedTypes = Sandbox;

TEST_F(RecordedTypes, AgreeWithTheSampledAddresses) {
  REQUIRE_PERF();
  for (const std::string tool : {"python3", "objdump", "readelf", "g++"}) REQUIRE_TOOL(tool);
  const std::vector<std::string> lines =
      lines_of(run(source_path("scripts/check-types") +
                   " --perfsift $(command -v perfsift) --perf $PERF --rounds 100000 gcc-O2 g++-O2"));
  ASSERT_EQ(lines.size(), 3U);
  for (const std::string& line : {lines[1], lines[2]}) {
    std::istringstream columns(line);
    std::string build;
    double samples = 0;
    double instructions = 0;
    double coverage = 0;
    double precision = 0;
    columns >> build >> samples >> instructions >> coverage >> precision;
    EXPECT_GE(coverage, 85) << line;
    EXPECT_GE(precision, 98) << line;
  }
}

TEST_F(RecordedTypes, PreciseEventsStayOnTheirInstruction) {
  REQUIRE_PERF();
  run("sed 's/20000000/1/; s/1 << 22/1 << 16/' $PROGRAMS/stalls.c >stalls.c && gcc -O1 -g stalls.c -o "
      "stalls");
  run("$PERF record -q -N -e page-faults:u -c 1 ./stalls");
  const std::string report = run("perfsift report -s typeoff");
  EXPECT_THAT(report, testing::Not(testing::HasSubstr("Skid")));
  EXPECT_THAT(report, testing::ContainsRegex("[89][0-9]\\...%  struct node \\+48 \\(link.next\\)"));
  EXPECT_THAT(run("perfsift report -s typeoff --skid=previous"),
              testing::Not(testing::HasSubstr("link.next")));
}

TEST_F(RecordedTypes, ADivisionHasItsLabelInReportsAndAMarkInLayouts) {
  REQUIRE_PERF();
  write("divide.c", R"(
    struct config { long scale; } config = {3};
    __attribute__((noipa)) long divide(volatile struct config* c) {
      long result;
      __asm__("1: mov $-1, %%rax; xor %%edx, %%edx; divq %2; dec %1; jnz 1b"
              : "=&a"(result), "+r"((long){10000000}) : "m"(c->scale) : "rdx");
      return result;
    }
    int main(void) { return divide(&config) == 0; })");
  run("gcc -O2 -g divide.c -o divide");
  record("-F 10000 ./divide");
  EXPECT_THAT(run("perfsift report -s typeoff"),
              testing::AllOf(testing::HasSubstr("(division)"), testing::Not(testing::HasSubstr("scale"))));
  EXPECT_THAT(run("perfsift annotate --data-type=config"),
              testing::ContainsRegex("100.00 .* scale: long  \\([0-9]+ samples in divisions\\)"));
}

TEST_F(RecordedTypes, ALayoutTellsWhatItMayLack) {
  REQUIRE_PERF();
  write("touch.c", R"(
    struct page { long first; char rest[4088]; };
    __attribute__((noipa)) void touch(struct page* pages, unsigned long address) {
      for (int i = 0; i < 20; i++) pages[i].first = 1;
      for (int i = 0; i < 30; i++) *(long*)(address + 4096 * i) = 1;
    }
    static _Alignas(4096) struct page typed[21], untyped[31];
    int main(void) { touch(typed + 1, (unsigned long)(untyped + 1)); })");
  run("gcc -O1 -g touch.c -o touch && $PERF record -q -N -e page-faults:u -c 1 ./touch");
  EXPECT_THAT(run("perfsift annotate --data-type=page"),
              testing::HasSubstr("also have 30 samples of unknown type"));

  run("rm touch");
  const Outcome missing = attempt("perfsift annotate --data-type=page -d touch");
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, testing::HasSubstr("touch: not found"));
  EXPECT_THAT(missing.err, testing::HasSubstr("100.0% of all samples are in code that is missing"));
}

TEST_F(RecordedTypes, CodeWithoutVariablesHasNoDebugInfo) {
  REQUIRE_PERF();
  for (const std::string flags : {"-g1", "-s"}) {
    run("gcc -O2 " + flags + " $PROGRAMS/types/arenas.c -o arenas");
    record("-F 10000 ./arenas 4000");
    const nlohmann::json statistics =
        nlohmann::json::parse(run("perfsift annotate --type-stat -d arenas --format json"))["statistics"];
    EXPECT_EQ(statistics["typable"], 0) << flags << statistics;
    EXPECT_GT(statistics["reasons"]["no_debug_info"], 0) << flags;
    EXPECT_GT(statistics["reasons"]["no_access"], 0) << flags;
  }
}

}  // namespace
}  // namespace perfsift::test
