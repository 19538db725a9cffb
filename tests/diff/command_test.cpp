#include <fmt/format.h>

#include "base/file.h"
#include "base/text.h"
#include "diff/runs.h"
#include "support/placed_samples.h"

namespace perfsift::diff {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class DiffCommand : public test::Sandbox {
 protected:
  void SetUp() override {
    write("perf.data.old",
          made_up_baseline(
              {{"app", "parse", 1000}, {"app", "sum", 3000}, {"app", "gone", 200}, {"app", "rare", 2}}));
    write("perf.data",
          made_up_baseline({{"app", "parse.isra.0", 3000}, {"app", "sum", 3000}, {"app", "fresh", 200}}));
    run("cp " + test::source_path("tests/diff/workloads/versions.c") + " .");
  }

  void build(const std::string& program, const std::string& flags) const {
    run(fmt::format("mkdir -p $(dirname {0}) && gcc -O1 -g {1} versions.c -o {0}", program, flags));
  }
  // As if parse() did `work` times what total() does.
  void sample(const std::string& program, const std::string& recording, int work = 1) const {
    const std::string product = "mul|madd|msgr";
    place_samples(*this, program, {{"parse", product, 500 * work}, {"total", product, 500}}, recording);
  }
};

TEST_F(DiffCommand, ComparesTheLastTwoRecordingsByDefault) {
  EXPECT_EQ(run("perfsift diff"), R"(# cpu-clock: self cost, from perf.data.old to perf.data
#
#     Base       New    Change          95% interval  Verdict       Shared Object  Symbol
  420.2 ms  620.0 ms    +47.5%       +2.8% to +92.3%  slower        (total)
  100.0 ms  300.0 ms   +200.0%    +121.7% to +278.3%  slower        app            parse
    0.0 ms   20.0 ms       new  +11.7 ms to +28.3 ms  slower        app            fresh
   20.0 ms    0.0 ms  vanished     -100.0% to -58.8%  faster        app            gone
  300.0 ms  300.0 ms     +0.0%      -32.7% to +32.7%  inconclusive  app            sum
# 1 more, each under 1% of the total and not surely changed

# One run a side cannot tell a change from the noise between runs. The intervals assume that runs
# vary by 10%, so small changes stay inconclusive and a noisier machine can fake large ones. Give
# five interleaved runs each to --base and --new.
)");
}

TEST_F(DiffCommand, ExitsWithOneOnlyForARegressionOverTheLimit) {
  EXPECT_EQ(attempt("perfsift diff --fail-above 5%").status, 1);
  EXPECT_EQ(attempt("perfsift diff --fail-above 5% perf.data perf.data").status, 0);
  EXPECT_EQ(attempt("perfsift diff -S sum --fail-above 5%").status, 0);
  EXPECT_EQ(attempt("perfsift diff --fail-above 5 --format markdown -o out.md").status, 1);
  EXPECT_THAT(read("out.md"), testing::StartsWith("**Failed"));
  EXPECT_EQ(attempt("exec 3> >(true); wait $!; perfsift diff --fail-above 5% >&3").status, 1)
      << "with its reader gone";
}

TEST_F(DiffCommand, SaysWhatIsWrongWithItsArguments) {
  for (const auto& [arguments, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"a b c --format json", "use --base"},
           {"--base perf.data", "each need at least one file"},
           {"--base perf.data ./perf.data --new perf.data.old", "given twice"},
           {"absent perf.data", "absent: No such file"},
           {"versions.c perf.data", "versions.c: "},
           {"-s sum", "sym"},
           {"-s time", "no times in common"},
           {"-S typo", "the filters leave no samples"},
           {"-e cycles", "has cpu-clock"},
           {"--fail-above lots", "--fail-above"},
           {"--confidence 100", "--confidence"},
           {"-C app", "has the keys dso,sym and not comm"},
           {"-o perf.data", "would replace an input"},
           {"perf.data <(sed s/cpu-clock/cpu-clock:u/g perf.data)", "the events cannot be compared"}}) {
    EXPECT_THAT(refusal("perfsift diff " + arguments), HasSubstr(message));
  }
}

TEST_F(DiffCommand, NamesStayTextInEveryFormat) {
  REQUIRE_TOOL("jq");
  const std::string name = "</script>|`a` **b** =1+1\n\033[31m\"";
  write("odd", made_up_baseline({{"<i>app</i>", name, 1000}}));
  write("odd<b>", made_up_baseline({{"@all", name, 3000}}));
  EXPECT_THAT(run("perfsift diff odd odd?b?"), HasSubstr("</script>|`a` **b** =1+1\\x0a\\x1b[31m\"\n"));
  EXPECT_EQ(run("perfsift diff odd odd?b? --format json | jq -j '.events[0].rows[0].sym'"), name);
  const std::string markdown = run("perfsift diff odd odd?b? --format markdown");
  EXPECT_THAT(markdown,
              HasSubstr("| `@all` | `` </script>\\|`a` **b** =1+1\\x0a\\x1b[31m\" `` | 100.0 ms |"));
  EXPECT_THAT(markdown, HasSubstr("from odd to `odd<b>`"));
  EXPECT_THAT(markdown, HasSubstr("`@all` is taken to be the same as `<i>app</i>`."));
  EXPECT_THAT(run("perfsift diff odd odd?b? --format flamegraph"),
              testing::AllOf(HasSubstr("=1+1"), Not(HasSubstr("</script>|"))));
}

TEST_F(DiffCommand, MarkdownFitsInAComment) {
  Spending before = {{"app", "main", 1}};
  Spending after = before;
  for (int index = 0; index < 90; ++index) {
    before.push_back({"app", std::to_string(index) + std::string(3000, 'x'), 1000});
    after.push_back({"app", before.back().function, 9000});
  }
  write("perf.data.old", made_up_baseline(before));
  write("perf.data", made_up_baseline(after));
  const std::string markdown = attempt("perfsift diff --format markdown --fail-above 0").out;
  EXPECT_LT(markdown.size(), 65536);
  EXPECT_THAT(markdown, HasSubstr("30 more changed"));
}

TEST_F(DiffCommand, FlameGraphHasTheMeanOfEachSide) {
  write("other",
        made_up_baseline(
            {{"app", "parse", 3000}, {"app", "sum", 3000}, {"app", "gone", 200}, {"app", "rare", 2}}));
  const std::string page =
      run("perfsift diff --base perf.data.old other --new perf.data --format flamegraph -S parse");
  EXPECT_THAT(page, HasSubstr(R"("after":{"periods":[300000000])"));
  EXPECT_THAT(page, HasSubstr(R"("before":{"periods":[200000000])"));
}

TEST_F(DiffCommand, MatchesARenamedBuildWithClonesAfterTheOldOneIsGone) {
  build("one/app-old", "");
  build("two/faster", "-O2 -fipa-cp-clone -no-pie -DWORK=5");
  ASSERT_THAT(run("nm two/faster"), HasSubstr("parse.constprop"));
  sample("one/app-old", "old.data");
  sample("two/faster", "new.data", 5);
  run("perfsift report -i old.data --format json -o old.json");
  const std::string from_recording = run("perfsift diff -s comm,dso,sym old.data new.data | tail -n +2");
  EXPECT_THAT(from_recording, ContainsRegex("slower +faster +faster +parse\n"));
  EXPECT_THAT(from_recording, HasSubstr("faster is taken to be the same as app-old"));
  EXPECT_EQ(run("perfsift diff -j1 -s comm,dso,sym old.data new.data | tail -n +2"), from_recording);

  run("rm -r one");
  EXPECT_EQ(run("perfsift diff -s comm,dso,sym old.json new.data | tail -n +2"), from_recording);
  const test::Outcome nameless = attempt("perfsift diff old.data new.data");
  EXPECT_THAT(nameless.out,
              testing::AllOf(ContainsRegex("faster +\\[unnamed\\]\n"), Not(HasSubstr("parse"))));
  EXPECT_THAT(nameless.err, HasSubstr("no names"));
  EXPECT_EQ(attempt("perfsift diff --strict old.data new.data").status, 2);
}

TEST_F(DiffCommand, MatchesRustAcrossHashesAndManglings) {
  REQUIRE_PERF();
  REQUIRE_TOOL("rustc");
  for (const std::string side : {"a", "b"}) {
    run(fmt::format("rustc -O -Cmetadata={0} -o {0} $PROGRAMS/generic.rs", side));
    record(fmt::format("-o {0}.data ./{0}", side));
  }
  ASSERT_NE(run("nm -j a | grep hot"), run("nm -j b | grep hot"));
  EXPECT_THAT(run("perfsift diff a.data b.data --format json | grep hot"),
              testing::AllOf(HasSubstr(R"("presence":"both")"), Not(HasSubstr("vanished"))));
}

TEST_F(DiffCommand, FollowsAFieldThatMoved) {
  run("cp $PROGRAMS/stalls.c old.c && sed 's/long key.5./long key[2]/; s/long pad/&[4]/' old.c >new.c");
  for (const std::string side : {"old", "new"}) {
    run(fmt::format("gcc -O2 -g {0}.c -o {0}", side));
    place_samples(*this, side, {{"chase", "", 100}}, side + ".data");
  }
  const std::string by_field = run("perfsift diff -s type,typeoff old.data new.data | tail -n +2");
  EXPECT_THAT(by_field, ContainsRegex("% to [^\n]*struct node \\(link.next\\)\n"));
  EXPECT_THAT(by_field, Not(ContainsRegex("(vanished| new )[^\n]*link.next")));

  run("perfsift report -i old.data -s +type,typeoff --format json -o old.json");
  EXPECT_EQ(run("perfsift diff -s type,typeoff old.json new.data | tail -n +2"), by_field);
  EXPECT_EQ(run("perfsift diff old.json new.data | tail -n +2"),
            run("perfsift diff --skid auto old.data new.data | tail -n +2"));
  EXPECT_THAT(attempt("perfsift diff --skid none old.json old.json").err,
              HasSubstr("--skid 'none' and old.json has 'auto'"));
}

TEST_F(DiffCommand, AnnotateAlignsTheInstructions) {
  REQUIRE_TOOL("jq");
  build("old", "");
  build("moved", "-DWORK=2 -falign-functions=256");
  build("checked", "-DCHECKED");
  for (const std::string name : {"old", "moved", "checked"}) sample(name, name + ".data");
  EXPECT_THAT(run("perfsift diff --annotate parse old.data moved.data"), HasSubstr("the code is unchanged"));
  const std::string listing = run("perfsift diff --annotate parse old.data checked.data");
  EXPECT_THAT(listing, ContainsRegex("\n\\+[^\n]*(0x3039|12345)"));
  EXPECT_THAT(listing, ContainsRegex("\n  [^\n]* (imul|mul|madd|msgr)"));
  EXPECT_THAT(run("perfsift diff --annotate parse old.data checked.data --format markdown"),
              HasSubstr("```diff\n"));

  // Each version can be read off the listing, and its costs add up to the row's.
  run("perfsift diff --annotate parse old.data checked.data --format json >diff.json");
  for (const auto& [program, absent, side] :
       {std::tuple{"old", "added", "base"}, {"checked", "removed", "new"}}) {
    EXPECT_EQ(
        run(fmt::format(
            R"(jq -r '.code[0].instructions[] | select(.kind != "{}") | .text | split(" ")[0]' diff.json)",
            absent)),
        run(fmt::format("perfsift annotate --stable --binary {} parse | LC_ALL=C sed -nE '/:$/d; "
                        "s/^[^a-z]*([^ ]+).*/\\1/p'",
                        program)));
    EXPECT_EQ(
        run(fmt::format(
            "jq '([.code[0].instructions[].{0}] | add) / .events[0].rows[0].{0} * 1000 | round' diff.json",
            side)),
        "1000\n");
  }
  EXPECT_THAT(attempt("perfsift diff --annotate parse --base old.data checked.data --new moved.data").err,
              HasSubstr("have different code for parse"));
  EXPECT_THAT(attempt("perfsift diff --annotate prase old.data moved.data").err,
              HasSubstr("the nearest is parse"));

  build("renamed", "-Dparse=scan");
  place_samples(*this, "renamed", {{"scan", "", 100}}, "renamed.data");
  EXPECT_THAT(run("cp old.data copy.data && perfsift diff --annotate parse=scan --base old.data copy.data "
                  "--new renamed.data"),
              testing::AllOf(HasSubstr("the code is unchanged"), ContainsRegex("% to [^\n]* scan\n"),
                             Not(HasSubstr("vanished"))));
}

TEST_F(DiffCommand, TheRecipeOfTheDocsFailsARegression) {
  REQUIRE_TOOL("make");
  const std::string page = FileDescriptor::open(test::source_path("docs/ci.md")).read_all();
  const size_t start = page.find('\n', page.find("run: |", page.find("- name: Compare")));
  write("step.sh", page.substr(start, page.find("```", start) - start));
  for (const auto& [side, work] : {std::pair<std::string, int>{"base", 1}, {"new", 4}}) {
    write(side + "/Makefile", "bench:\n");
    build(side + "/bench", "");
    sample(side + "/bench", side + "/bench.data", work);
  }
  // The stand-in for perf record takes the recording that lies beside the program, its last argument.
  const test::Outcome outcome = attempt(
      "perf() { cp ${!#}.data run.data; }; export -f perf; GITHUB_STEP_SUMMARY=summary.md bash -e step.sh");
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(read("summary.md"), ContainsRegex("`bench` \\| `parse` [^\n]*slower \\(fails\\)"));
}

TEST_F(DiffCommand, OtherPeoplesRecordingsEqualTheirBaselines) {
  REQUIRE_SHARED();
  REQUIRE_TOOL("zstd");
  for (const auto& [name, keys] :
       std::initializer_list<std::pair<const char*, const char*>>{{"hybrid-zstd-dwarf-6.6", "dso,sym"},
                                                                  {"group-read-lost-6.6", "tid,dso"},
                                                                  {"lost-samples-4.4", "dso,sym"},
                                                                  {"branch-4.14", "dso_from,symbol_from"},
                                                                  {"tracepoints-6.6", "trace"},
                                                                  {"mem-weight-struct-5.17", "mem"}}) {
    run(
        fmt::format("zstd -qdf $SHARED/recordings/public/{}.data.zst -o a && perfsift report -i a -s "
                    "{},dso,sym --format json -o b",
                    name, keys));
    const std::string command = fmt::format("perfsift diff -s {} --fail-above 0 --format json a ", keys);
    const std::string expected = run(command + "a | tail -n +2");
    EXPECT_THAT(expected, testing::AllOf(HasSubstr("\"presence\":\"both\""), Not(HasSubstr("slower")),
                                         Not(HasSubstr("nan,"))));
    EXPECT_EQ(run(command + "b | tail -n +2"), expected) << name;
  }
}

}  // namespace
}  // namespace perfsift::diff
