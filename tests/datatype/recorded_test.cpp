#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/placed_samples.h"

namespace perfsift::test {
namespace {

struct HotProgram {
  std::string name;
  std::string tool;
  std::string build;  // makes `hot`
  std::string function;
  std::string field;
  int offset = 0;
};

class HotField : public Sandbox, public testing::WithParamInterface<HotProgram> {};

// The samples are where a timer finds a load that misses the cache: just after it.
TEST_P(HotField, HasTheCostOfItsLoad) {
  const HotProgram& program = GetParam();
  REQUIRE_TOOL(program.tool);
  run("sed s/noipa/noinline/ $PROGRAMS/stalls.c >stalls.c; " + program.build);
  const std::string load = fmt::format(R"(mov +{0:#x}\(%r[^s]|ldr.*#{0}\])", program.offset);
  place_samples(*this, "hot", {{program.function, load}});
  EXPECT_THAT(
      run("perfsift report -s typeoff"),
      testing::AllOf(
          testing::HasSubstr("# Skid: imprecise samples are blamed on the instruction that ran before them"),
          testing::HasSubstr(" 100.00%  " + program.field + "\n")));
}

const std::string stalled_field = "struct node +48 (link.next)";
const std::string inherited_field = "class app::Node +40 (Linked::next)";
const std::string element_field = "struct app::Record +40 (successor)";

INSTANTIATE_TEST_SUITE_P(
    Programs, HotField,
    testing::Values(
        HotProgram{"Gcc", "gcc", "gcc -O2 -g -fno-ipa-cp stalls.c -o hot", "chase", stalled_field, 48},
        HotProgram{"GccUnoptimised", "gcc", "gcc -O0 -g stalls.c -o hot", "chase", stalled_field, 48},
        HotProgram{"Clang", "clang", "clang -O2 -g stalls.c -o hot", "chase", stalled_field, 48},
        HotProgram{"ClangUnoptimised", "clang", "clang -O0 -g stalls.c -o hot", "chase", stalled_field, 48},
        HotProgram{"InheritanceWithLto", "g++",
                   "g++ -O2 -g -flto -fno-ipa-cp -fno-ipa-sra $PROGRAMS/types/hot.cpp -o hot", "walk_ring",
                   inherited_field, 40},
        HotProgram{"VectorWithSplitDwarf", "clang++",
                   "clang++ -O2 -g -gsplit-dwarf -c $PROGRAMS/types/hot.cpp && clang++ hot.o -o hot",
                   "walk_vector", element_field, 40},
        HotProgram{"Rust", "rustc", "rustc -O -g $PROGRAMS/types/hot.rs -o hot", "hot::walk",
                   "hot::Record +40 (route.successor)", 40}),
    [](const auto& program) { return program.param.name; });

using RecordedTypes = Sandbox;

TEST_F(RecordedTypes, AgreeWithTheSampledAddresses) {
  for (const std::string tool : {"python3", "objdump", "readelf", "zstd"}) REQUIRE_TOOL(tool);
  const std::vector<std::string> lines =
      lines_of(run("tar --zstd -xf $FIXTURES/arenas/kept.tar.zst && " + source_path("scripts/check-types") +
                   " --perfsift perfsift --keep . gcc-O2 g++-O2"));
  ASSERT_EQ(lines.size(), 3U);
  for (const std::string& line : {lines[1], lines[2]}) {
    std::istringstream columns(line);
    std::string build;
    double samples = 0;
    double instructions = 0;
    double coverage = 0;
    double precision = 0;
    columns >> build >> samples >> instructions >> coverage >> precision;
    EXPECT_GE(coverage, 99) << line;
    EXPECT_GE(precision, 98) << line;
  }
}

TEST_F(RecordedTypes, PreciseEventsStayOnTheirInstruction) {
  REQUIRE_PERF();
  run("sed 's/20000000/1/; s/1 << 22/1 << 16/' $PROGRAMS/stalls.c >stalls.c && gcc -O1 -g stalls.c -o "
      "stalls");
  run("$PERF record -q -N --no-bpf-event -e page-faults:u -c 1 ./stalls");
  const std::string report = run("perfsift report -s typeoff");
  EXPECT_THAT(report, testing::Not(testing::HasSubstr("Skid")));
  EXPECT_THAT(report, testing::ContainsRegex("[89][0-9]\\...%  struct node \\+48 \\(link.next\\)"));
  EXPECT_THAT(run("perfsift report -s typeoff --skid=previous"),
              testing::Not(testing::HasSubstr("link.next")));
}

TEST_F(RecordedTypes, ADivisionHasItsLabelInReportsAndAMarkInLayouts) {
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
  place_samples(*this, "divide", {{"divide", "divq", 100}});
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
  run("gcc -O1 -g touch.c -o touch && $PERF record -q -N --no-bpf-event -e page-faults:u -c 1 ./touch");
  EXPECT_THAT(run("perfsift annotate --data-type=page"),
              testing::HasSubstr("also have 30 samples of unknown type"));

  run("rm touch");
  const Outcome missing = attempt("perfsift annotate --data-type=page -d touch");
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, testing::HasSubstr("touch: not found"));
  EXPECT_THAT(missing.err, testing::HasSubstr("100.0% of all samples are in code that is missing"));
}

TEST_F(RecordedTypes, CodeWithoutVariablesHasNoDebugInfo) {
  run("gcc -O2 -g1 $PROGRAMS/types/arenas.c -o arenas");
  place_samples(*this, "arenas", {{"run_queue"}, {"main"}});
  for (const std::string step : {"true", "strip arenas"}) {
    run(step);
    const nlohmann::json statistics =
        nlohmann::json::parse(run("perfsift annotate --type-stat --symfs / --format json"))["statistics"];
    EXPECT_EQ(statistics["typable"], 0) << step << statistics;
    EXPECT_GT(statistics["reasons"]["no_debug_info"], 0) << step;
    EXPECT_GT(statistics["reasons"]["no_access"], 0) << step;
  }
}

}  // namespace
}  // namespace perfsift::test
