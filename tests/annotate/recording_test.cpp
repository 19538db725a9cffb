#include <set>

#include "annotate/annotated.h"
#include "support/made_recording.h"

namespace perfsift::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class AnnotateForeign : public Annotated, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Machines, AnnotateForeign, testing::Values("s390x", "aarch64", "ppc64le", "riscv64"),
                         [](const auto& each) { return each.param; });

TEST_P(AnnotateForeign, NamesGotSlotsAndStubs) {
  EXPECT_THAT(annotate(fixture(GetParam()) + "--no-source use_got"),
              AllOf(HasSubstr("mix_seed"), HasSubstr("mix_stats"), HasSubstr("mix_rotate")));
  EXPECT_THAT(annotate(fixture(GetParam()) + "--no-source -s foo"),
              ContainsRegex("→ (brasl %r14,|bl |jal )pow@plt\n"));
}

TEST_P(AnnotateForeign, CountsEachInstructionAsTheNativePerfDid) {
  REQUIRE_SHARED();
  std::multiset<std::string> theirs;
  for (
      const std::string& line : lines_of(run(fmt::format(
          R"(sed -nE 's/^ *([1-9][0-9]*) *: *([0-9a-f]+):.*/0x\2 \1/p' $SHARED/recordings/{}/expected/flat.annotate.txt)",
          GetParam()))))
    theirs.insert(line);
  std::multiset<std::string> ours;
  for (const auto& function : functions(fixture(GetParam()) + "-d workload,libmix.so"))
    for (const auto& instruction : function["instructions"])
      if (cost_of(instruction) > 0)
        ours.insert(fmt::format("{} {}", instruction["address"].get<std::string>(), cost_of(instruction)));
  EXPECT_GT(theirs.size(), 100U);
  EXPECT_EQ(ours, theirs);
}

TEST_P(AnnotateForeign, GivesTheSameBytesOnAnyNumberOfThreads) {
  EXPECT_EQ(annotate(fixture(GetParam(), "fp") + "--children -j 1"),
            annotate(fixture(GetParam(), "fp") + "--children -j 5"));
}

TEST_P(AnnotateForeign, StableTextIsTheSameForTwoRuns) {
  const std::string first = annotate(fixture(GetParam(), "flat") + "--stdio --stable");
  EXPECT_THAT(first, HasSubstr("\nwalk_list:\n"));
  EXPECT_EQ(first, annotate(fixture(GetParam(), "fp") + "--stdio --stable"));
}

using AnnotateRecording = Annotated;

TEST_F(AnnotateRecording, PutsTheHottestFirstAndObeysALimit) {
  std::vector<std::string> names;
  for (const auto& function : functions(fixture("aarch64", "fp") + "--percent-limit 3"))
    names.push_back(function["name"]);
  EXPECT_THAT(names, testing::ElementsAre("walk_list", "mix_hash", "touch_globals"));
}

TEST_F(AnnotateRecording, ShowsCostsInEachUnit) {
  const std::string foo = fixture("s390x") + "foo ";
  EXPECT_THAT(annotate(foo),
              AllOf(HasSubstr("# cpu-clock: 34 samples, 1.27% of all\n"), HasSubstr("\n 17.65 58: ark ")));
  EXPECT_THAT(annotate(foo + "--percent-type global-hits"), HasSubstr("\n 0.22 58: ark "));
  EXPECT_THAT(annotate(foo + "-n"), HasSubstr("\n 6 58: ark "));
  EXPECT_THAT(annotate(foo + "--show-total-period"), HasSubstr("\n 3000000 58: ark "));
  EXPECT_THAT(annotate(foo + "-l"), AllOf(ContainsRegex("Hottest source lines:\n [0-9.]+ workload.c:[0-9]+"),
                                          ContainsRegex("ark .* // workload.c:")));
}

// The native perf's folded stacks have 315 samples in foo;pow, 157 in bar;pow and 39 in foo itself.
TEST_F(AnnotateRecording, ChildrenAreChargedToTheCall) {
  const nlohmann::json foo = functions(fixture("aarch64", "fp") + "--children foo").at(0);
  EXPECT_EQ(cost_of(foo), 39U);
  uint64_t sum = 0;
  for (const auto& instruction : foo["instructions"]) {
    sum += cost_of(instruction, "children_samples");
    if (instruction["flow"] == "call")
      EXPECT_GE(cost_of(instruction, "children_samples"), 315U);
    else
      EXPECT_EQ(cost_of(instruction, "children_samples"), cost_of(instruction));
  }
  EXPECT_EQ(sum, cost_of(foo, "children_samples"));
}

TEST_F(AnnotateRecording, CallerSplitsTheSamplesOfALibraryFunction) {
  REQUIRE_SHARED();
  const std::string options =
      "--symfs $SHARED/recordings/aarch64/symfs -i $FIXTURES/aarch64/fp.data pow --caller ";
  EXPECT_EQ(cost_of(functions(options + "foo").at(0)), 315U);
  EXPECT_EQ(cost_of(functions(options + "bar").at(0)), 157U);
  EXPECT_EQ(cost_of(functions(options + "main").at(0)), 315U + 157U);
  EXPECT_THAT(annotate_refusal(options + "fooo"),
              AllOf(HasSubstr("no function 'fooo' in the call chains"), HasSubstr("foo")));
}

// `step` calls `leaf` from its own code, from a copy inside `outer`, and from a clone.
TEST_F(AnnotateRecording, CallerCountsInlinedCopiesAndClones) {
  write("a.c", R"(volatile int sink;
                  __attribute__((noipa)) static void leaf(void) { sink = 1; }
                  static inline __attribute__((always_inline)) void only(void) { leaf(); sink = 2; }
                  __attribute__((always_inline, used)) static inline void step(void) { only(); sink = 3; }
                  void outer(void) { step(); sink = 4; }
                  void other(void) { leaf(); sink = 5; }
                  void clone(void) __asm__("step.part.0");
                  void clone(void) { leaf(); sink = 6; })");
  run("gcc -O1 -g -shared -fPIC a.c -o a.so");
  MadeRecording made;
  made.map(1, path("a.so"));
  for (const auto& [caller, samples] :
       {std::pair{"step", 1}, {"outer", 2}, {"step.part.0", 4}, {"other", 8}}) {
    const nlohmann::json code = functions(fmt::format("--binary a.so {}", caller)).at(0)["instructions"];
    const auto call =
        std::ranges::find_if(code, [](const nlohmann::json& each) { return each["flow"] == "call"; });
    const uint64_t after = std::stoull(call[1]["address"].get<std::string>(), nullptr, 16);
    const uint64_t leaf = address_in("a.so", "leaf").value;
    for (int count = 0; count < samples; ++count)
      made.hit(1, MadeRecording::base + leaf, {MadeRecording::base + after});
  }
  write("perf.data", made.as_pipe());
  EXPECT_EQ(cost_of(functions("leaf --caller step").at(0)), 1U + 2 + 4);
  EXPECT_EQ(cost_of(functions("leaf --caller only").at(0)), 1U + 2);
  EXPECT_EQ(cost_of(functions("leaf --caller outer").at(0)), 2U);
}

TEST_F(AnnotateRecording, ShowsACallerThatHasNoSamples) {
  for (const std::string input : {"-i $FIXTURES/aarch64/fp.data", "-i - < $FIXTURES/aarch64/fp.data"})
    EXPECT_THAT(annotate("--symfs $FIXTURES/aarch64/symfs -d workload _start " + input),
                AllOf(HasSubstr("_start /opt/workload/workload\n"), HasSubstr("Children Self\n"),
                      HasSubstr("\n 100.00 → bl __libc_start_main@plt\n")));
}

TEST_F(AnnotateRecording, ExplainsWhatItCannotDo) {
  EXPECT_THAT(
      annotate_refusal(fixture("s390x") + "walk_lsit"),
      AllOf(HasSubstr("no function 'walk_lsit'"), testing::ContainsRegex("nearest (is|are) walk_list")));
  EXPECT_THAT(annotate_refusal(fixture("s390x") + "--children"), HasSubstr("record with -g"));
  EXPECT_THAT(annotate_refusal(fixture("s390x") + "-d libm.so.6"), HasSubstr("cannot annotate libm.so.6"));
  EXPECT_THAT(annotate_refusal(fixture("s390x") + "-d nothing"),
              HasSubstr("no samples in the chosen binaries"));
}

TEST_F(AnnotateRecording, ShowsModulesAndAsksForTheKernel) {
  REQUIRE_SHARED();
  REQUIRE_TOOL("zstd");
  run("zstd -dq $SHARED/recordings/x86_64-kernel/kallsyms.zst -o kallsyms");
  const std::string options =
      "-i $SHARED/recordings/x86_64-kernel/kernel.data --symfs $SHARED/recordings/x86_64-kernel/symfs "
      "--kallsyms kallsyms ";
  uint64_t samples = 0;
  for (const auto& function : functions(options + "-d '[fat]'"))
    for (const auto& instruction : function["instructions"]) samples += cost_of(instruction);
  EXPECT_EQ(samples, 1094U);
  EXPECT_THAT(annotate(options + "fat_get_cluster"),
              AllOf(HasSubstr("→ call _raw_spin_lock\n"), HasSubstr("→ call fat_ent_read\n"),
                    HasSubstr("$\"%s: invalid")));
  EXPECT_THAT(annotate_refusal(options + "_raw_spin_unlock_irqrestore"), HasSubstr("vmlinux with -k"));
}

TEST_F(AnnotateRecording, HasAColumnForEachEvent) {
  REQUIRE_PERF();
  run("gcc -O1 $PROGRAMS/spin.c -o spin");
  record("-e task-clock:u ./spin 30");
  EXPECT_THAT(annotate("hot"), AllOf(HasSubstr("# [2] task-clock"), HasSubstr("Percent[1] Percent[2]\n")));
  const nlohmann::json hot = functions("hot").at(0);
  EXPECT_GT(cost_of(hot, "samples", 0), 10U);
  EXPECT_GT(cost_of(hot, "samples", 1), 10U);
}

TEST_F(AnnotateRecording, StableTextHasOverloadsWithoutSamples) {
  REQUIRE_PERF();
  write("a.cpp",
        "volatile long sink;\nvoid work(long) {}\nvoid work(int n) { while (n--) sink = n; }\nint main() { "
        "work(30000000); }\n");
  run("g++ -O0 a.cpp -o program");
  record("./program");
  EXPECT_EQ(functions("work").size(), 1U);
  EXPECT_EQ(annotate("--stable work"), annotate("--stable --binary program work"));
}

TEST_F(AnnotateRecording, RecursionCountsASampleOnce) {
  REQUIRE_PERF();
  write("a.c",
        "volatile long sink;\nvoid down(int n) { if (n) down(n - 1); else for (int i = 0; i < 30000000; i++) "
        "sink++; }\nint main(void) { down(9); }\n");
  run("gcc -O0 a.c -o program");
  record("-g ./program");
  const nlohmann::json down = functions("--children down").at(0);
  EXPECT_EQ(cost_of(down, "children_samples"), cost_of(down));
  uint64_t beneath_call = 0;
  for (const auto& instruction : down["instructions"])
    if (instruction["flow"] == "call") beneath_call = cost_of(instruction, "children_samples");
  EXPECT_LE(beneath_call, cost_of(down));
  EXPECT_GT(beneath_call, cost_of(down) * 9 / 10);
}

class AnnotateStripped : public Annotated, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Links, AnnotateStripped,
                         testing::Values("-pie",
                                         "-fno-asynchronous-unwind-tables -fno-unwind-tables -no-pie"),
                         [](const auto& each) { return each.index == 0 ? "WithUnwindTables" : "Without"; });

TEST_P(AnnotateStripped, ShowsTheHotFunctionWithItsCosts) {
  REQUIRE_PERF();
  run("gcc -O1 " + GetParam() + " $PROGRAMS/spin.c -o named && strip named -o spin");
  record("./spin 30");
  const nlohmann::json truth = functions("--binary named hot").at(0);
  const nlohmann::json hottest = functions("-d spin").at(0);
  EXPECT_EQ(hottest["address"], truth["address"]);
  EXPECT_EQ(hottest["size"], truth["size"]);
  EXPECT_GT(cost_of(hottest), 10U);

  const std::string name_in_report =
      run("perfsift report -q -s sym -d spin | grep -oE '0x[0-9a-f]{16}' | sed -n 1p | tr -d '\\n'");
  EXPECT_EQ(functions("-d spin " + name_in_report).at(0), hottest);
  EXPECT_EQ(functions("-d spin " + truth["instructions"].back()["address"].get<std::string>()).at(0),
            hottest);
  EXPECT_THAT(annotate(name_in_report), ContainsRegex("\n [0-9]+\\.[0-9]{2} "));
}

}  // namespace
}  // namespace perfsift::test
