#include <fmt/format.h>

#include <random>

#include "diff/alignment.h"
#include "diff/code.h"
#include "diff/keys.h"
#include "diff/runs.h"
#include "diff/stable_names.h"

namespace perfsift::diff {
namespace {

using NamePairs = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::vector<std::string> row_names(const Spending& before, const Spending& after) {
  std::vector<std::string> names;
  for (const auto& [name, row] :
       rows_by_name(compare_runs(steady_runs(before), steady_runs(after), options_without_gate())))
    names.push_back(name);
  return names;
}

TEST(StableNames, DropWhatDiffersBetweenBuilds) {
  for (const auto& [name, stable] :
       NamePairs{{"parse.isra.0", "parse"},
                 {"parse.constprop.1.isra.0.cold", "parse"},
                 {"parse.llvm.1234567890123456789", "parse"},
                 {"parse.lto_priv.0", "parse"},
                 {"parse.__uniq.1234.llvm.56", "parse"},
                 {"app::sum(int) [clone .constprop.0] [clone .isra.0]", "app::sum(int)"},
                 {"app::sum(int) const [clone .cold]", "app::sum(int) const"},
                 {"_ZN3app3sumEi.part.0", "app::sum(int)"},
                 {"_ZN1r3hot17h0123456789abcdefE.llvm.77", "r::hot"},
                 {"r::hot::h0123456789abcdef", "r::hot"},
                 {"_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example"},
                 {"pow@@GLIBC_2.29", "pow"},
                 {"pow@plt", "pow@plt"},
                 {"bpf_prog_0123456789abcdef_filter", "bpf_prog_filter"},
                 {"JS:*sum /home/a b/app.js:3:14", "JS:sum app.js"},
                 {"LazyCompile:~get size file:///ci/app.js:30", "JS:get size app.js"},
                 {"JS:^ /ci/app.js:3:14", "JS: app.js:3:14"},
                 {"JS:+wrap node:internal/util:7:1", "JS:wrap util"},
                 {"py::Parser.read:/ci/job7/app.py", "py::Parser.read:app.py"},
                 {"void App$$Lambda$14/0x00007f1000c01000.run()", "void App$$Lambda.run()"},
                 {"0x00000000000005c0", "[unnamed]"}})
    EXPECT_EQ(stable_function(name), stable);
}

TEST(StableNames, KeepWhatTellsFunctionsApart) {
  for (const std::string_view name : {"main.parse", "main.part", "net/http.(*conn).serve", "sum(int)",
                                      "sha256", "Function::call()", "[truncated]", "f<1.5>", "0xygen", ".L1"})
    EXPECT_EQ(stable_function(name), name);
  EXPECT_NE(stable_function("work._omp_fn.0"), "work");
  EXPECT_NE(stable_function("task() [clone .actor]"), "task()");
  EXPECT_NE(stable_function("main.func1"), stable_function("main.func2"));
}

TEST(StableNames, DropTheNumbersOfClosures) {
  for (const auto& [name, stable] : NamePairs{
           {"main::{lambda(int)#2}::operator()(int) const", "main::{lambda(int)}::operator()(int) const"},
           {"f<A::{unnamed type#1}, $_12>(main::$_3&)", "f<A::{unnamed type}, $_>(main::$_&)"},
           {"main::$_1::operator()(int) const", "main::$_::operator()(int) const"},
           {"f()::'lambda0'(int)::operator()", "f()::'lambda'(int)::operator()"},
           {"call<(lambda at /a/b.cc:3:9), (anonymous namespace)::T>",
            "call<(lambda), (anonymous namespace)::T>"},
           {"r::{impl#3}::run::{closure#10}", "r::{impl}::run::{closure}"},
           {"main.run.func1.2", "main.run.func"},
           {"void App.lambda$main$0(int)", "void App.lambda$main$(int)"},
           {"work._omp_fn.1", "work._omp_fn"},
           {"work() [clone ._omp_fn.1]", "work() [clone ._omp_fn]"}})
    EXPECT_EQ(stable_function(name), stable);
}

TEST(Matching, OneMoreLambdaBlamesNoOther) {
  const Comparison comparison = compare_runs(steady_runs({{"app", "f()::{lambda()#1}::operator()()", 1000},
                                                          {"app", "f()::{lambda()#2}::operator()()", 200}}),
                                             steady_runs({{"app", "f()::{lambda()#1}::operator()()", 9},
                                                          {"app", "f()::{lambda()#2}::operator()()", 1000},
                                                          {"app", "f()::{lambda()#3}::operator()()", 200}}));
  EXPECT_THAT(changes_of(comparison), testing::IsEmpty());
}

TEST(Matching, KeepsScriptFunctionsOfOneNameApart) {
  for (const auto& [first, second, row] : std::initializer_list<std::array<std::string, 3>>{
           {"JS:*run /{}/a/index.js:1:9", "JS:run /{}/b/index.js:1:9", "JS:run index.js [a/index.js]"},
           {"JS:run /{}/m.js:1:13", "JS:run /{}/m.js:7:13", "JS:run m.js [m.js:1:13]"},
           {"py::run:/{}/a/util.py", "py::run:/{}/b/util.py", "py::run:util.py [a/util.py]"}}) {
    const auto in = [](const std::string& name, const char* folder) {
      return fmt::format(fmt::runtime(name), folder);
    };
    const auto before = steady_runs({{"app", in(first, "old"), 200}, {"app", in(second, "old"), 3000}});
    const auto after = steady_runs({{"app", in(first, "new"), 1600}, {"app", in(second, "new"), 1600}});
    EXPECT_TRUE(rows_by_name(compare_runs(before, after))["app " + row].fails) << row;
    Options options = usual_options();
    options.filter.symbols = in(first, "old");
    EXPECT_THAT(changes_of(compare_runs(before, after, options)),
                testing::ElementsAre("app " + row + " slower"));
  }
}

TEST(Matching, AScriptFunctionThatAnEditMovedKeepsItsRow) {
  const auto runs = [](const std::string& moved) {
    return steady_runs({{"app", "JS:run /m.js:1:13", 1000}, {"app", "JS:run /m.js" + moved, 2000}});
  };
  EXPECT_THAT(changes_of(compare_runs(runs(":7:13"), runs(":9:13"))), testing::IsEmpty());
}

TEST(Matching, CountsARunOnceThoughItIsGivenTwice) {
  const auto runs = [](const Spending& spending) { return std::vector(2, made_up_run(spending)); };
  const Spending spending = {{"app", "f", 340}, {"app", "g", 170}, {"app", "h", 171}};
  auto base = runs(spending);
  base[1].keys.emplace_back("comm");
  for (RunRow& row : base[1].events[0].rows) row.names.emplace_back("app");
  const Comparison comparison = compare_runs(base, runs(spending));
  EXPECT_EQ(comparison.base_runs, 1);
  EXPECT_EQ(comparison.new_runs(), 1);
  EXPECT_THAT(comparison.notes, testing::Contains(testing::HasSubstr("count as one run")));
  EXPECT_EQ(compare_runs(runs({{"app", "f", 700}}), runs(spending)).base_runs, 2)
      << "one row may agree by chance";
}

TEST(Matching, SplitsARenameButNoOperator) {
  EXPECT_EQ(split_rename("a::f=b::g"), std::pair(std::string("a::f"), std::string("b::g")));
  EXPECT_EQ(split_rename("operator<=(A)=less"), std::pair(std::string("operator<=(A)"), std::string("less")));
  for (const std::string_view name : {"f", "A::operator=", "operator==(A, A)", "f<dyn I<Item = u8>>", "=1+1"})
    EXPECT_EQ(split_rename(name), std::nullopt) << name;
}

TEST(FoldedNames, AreOnlyThoseOfFunctionsAndTypes) {
  for (const auto& [key, name, folded] : std::initializer_list<std::array<std::string, 3>>{
           {"sym", "f<int>(char)", "f<…>(…)"},
           {"sym", "x</script>", "x</script>"},
           {"type", "(unknown)", "(unknown)"},
           {"typeoff", "struct v<int> (a.b)", "struct v<…> (a.b)"},
           {"srcline", "a (copy).c:12", "a (copy).c:12"},
           {"srcline", "f(int)", "f(…)"},
           {"srcfile", "a (copy).c", "a (copy).c"},
           {"dso", "a (deleted)", "a (deleted)"}})
    EXPECT_EQ(folded_name(kind_of_key(key), name), folded);
}

TEST(StableNames, VersionsOfAFileHaveOneStem) {
  for (const auto& [a, b] : NamePairs{{"libz.so.1.2.13", "libz.so.1.3"},
                                      {"libpython3.11.so.1.0", "libpython3.12.so.1.0"},
                                      {"libc-2.31.so", "libc.so.6"},
                                      {"bench-0123456789abcdef", "bench-fedcba9876543210"},
                                      {"app_v1", "app_v2"}})
    EXPECT_EQ(without_version(a), without_version(b));
  for (const auto& [a, b] :
       NamePairs{{"sha1sum", "sha256sum"}, {"base32", "base64"}, {"libc.so.6", "libm.so.6"}})
    EXPECT_NE(without_version(a), without_version(b));
}

TEST(Matching, FollowsARenamedProgramAndAVersionedLibrary) {
  EXPECT_THAT(row_names({{"old", "f", 500}, {"old", "g.isra.0", 300}, {"libz.so.1.2", "inflate", 100}},
                        {{"new", "f", 900}, {"new", "g", 300}, {"libz.so.1.3", "inflate_fast", 100}}),
              testing::ElementsAre("libz.so.1.3 inflate", "libz.so.1.3 inflate_fast", "new f", "new g"));
  EXPECT_THAT(row_names({{"old", "0x0000000000001100", 500}}, {{"new", "0x0000000000001230", 500}}),
              testing::ElementsAre("new [unnamed]"));
}

TEST(Matching, DoesNotGuess) {
  EXPECT_THAT(row_names({{"gzip", "deflate", 500}, {"gzip", "main", 20}},
                        {{"xz", "encode", 500}, {"xz", "main", 20}}),
              testing::SizeIs(4));
  EXPECT_THAT(row_names({{"a", "f", 500}}, {{"a", "f", 250}, {"b", "f", 250}}),
              testing::ElementsAre("a f", "b f"));
  EXPECT_THAT(row_names({{"a", "f", 500}, {"b", "f", 500}}, {{"c", "f", 500}, {"d", "f", 500}}),
              testing::SizeIs(4));
  EXPECT_THAT(row_names({{"a", "f", 500}}, {{"c", "f", 500}, {"d", "f", 400}}), testing::SizeIs(3));
  EXPECT_THAT(
      row_names({{"libz.so.1", "0x0000000000001100", 500}}, {{"liblzma.so.5", "0x0000000000001100", 500}}),
      testing::SizeIs(2));
}

TEST(Matching, JoinsTheJitCodeOfAllProcesses) {
  EXPECT_THAT(
      row_names({{"[JIT] tid 41", "JS:~f /a/x.js:1:1", 50}, {"[JIT] tid 41", "JS:*f /a/x.js:1:1", 450}},
                {{"jitted-77-1203.so", "JS:*f /b/x.js:9:1", 500}}),
      testing::ElementsAre("[JIT] JS:f x.js"));
}

TEST(Matching, AnEventIsItselfHoweverAnOlderBaselineSpeltIt) {
  const auto run_of_event = [](const std::string& measures) {
    diff::Run run = made_up_run({{"app", "f", 100}});
    run.events[0].name = "cpu_core/cycles:ppp/";
    run.events[0].measures = measures;
    return run;
  };
  EXPECT_EQ(
      compare_runs({run_of_event("cpu_core/cycles:ppp/")}, {run_of_event("cpu_core/cycles/")}).events.size(),
      1);
  EXPECT_ANY_THROW(
      compare_runs({run_of_event("cpu_core/cycles:ppp/")}, {run_of_event("cpu_core/cycles/:u")}));
}

TEST(Matching, StrippingOneSideChangesNothing) {
  const Spending named = {
      {"app", "exported", 300}, {"app", "f", 500}, {"app", "g", 200}, {"libc.so.6", "f", 90}};
  const Spending stripped = {{"app", "exported", 300},
                             {"app", "0x0000000000001100", 500},
                             {"app", "0x0000000000001230", 200},
                             {"libc.so.6", "f", 90}};

  for (const auto& [before, after] : {std::pair{named, stripped}, {stripped, named}}) {
    const Comparison comparison =
        compare_runs(steady_runs(before), steady_runs(after), options_without_gate());
    EXPECT_THAT(changes_of(comparison), testing::IsEmpty());
    EXPECT_THAT(comparison.notes, testing::Contains(testing::HasSubstr("lacks names for app")));
  }
}

TEST(Matching, ChildrenCostCountsEachStackOnceAfterRowsAreJoined) {
  // main calls f, which calls its own clone.
  const std::vector<report::StackFrame> stacks = {
      {0, 0, {1, 1}}, {1, 1, {2, 1}}, {2, 2, {4, 1}}, {1, 2, {8, 1}}};
  const std::vector<uint32_t> row_of = {0, 1, 1};
  EXPECT_THAT(children_costs(stacks, row_of, 2), testing::ElementsAre(Cost{15, 4}, Cost{14, 3}));
}

// As where a C library jumps over a lock prefix.
TEST(Alignment, RenumbersALabelAndNotTheOffsetFromIt) {
  const RunCode code{.functions = {{"f", {{0, "je", "L7+0x2", 7}, {7, "lock incl", "(%rdi)"}}}}};
  const Options options = usual_options();
  const Matching matching = match(std::vector(2, made_up_run({{"app", "f", 1}})), 1, options);
  EXPECT_EQ(compare_code(std::vector(2, code), matching, options).at(0).lines.at(0).text, "je      L1+0x2");
}

TEST(Alignment, FindsALongestCommonSubsequence) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const auto letters = static_cast<uint32_t>(1 + random() % 6);
    std::vector<uint32_t> a(random() % 25);
    std::vector<uint32_t> b(random() % 25);
    for (auto* items : {&a, &b})
      std::ranges::generate(*items, [&] { return static_cast<uint32_t>(random() % letters); });
    std::vector longest(a.size() + 1, std::vector<size_t>(b.size() + 1));
    for (size_t i = 0; i < a.size(); ++i)
      for (size_t j = 0; j < b.size(); ++j)
        longest[i + 1][j + 1] =
            a[i] == b[j] ? longest[i][j] + 1 : std::max(longest[i][j + 1], longest[i + 1][j]);

    const std::vector<IndexPair> pairs = align(a, b);
    ASSERT_EQ(pairs.size(), longest.back().back());
    IndexPair next;
    for (const auto& [i, j] : pairs) {
      ASSERT_TRUE(i >= next.first && j >= next.second && a.at(i) == b.at(j));
      next = {i + 1, j + 1};
    }
  }
}

}  // namespace
}  // namespace perfsift::diff
