// Different functions and files keep different names in every view, and one rule selects them.
#include <fmt/format.h>

#include "support/made_recording.h"
#include "support/scripted.h"

namespace perfsift::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

class Namesakes : public Scripted {
 public:
  // Takes samples in the `which`th function of that name in the file `app`, by address.
  void hit(const std::string& symbol, int samples, size_t which = 0, const std::string& caller = "main") {
    for (int count = 0; count < samples; ++count)
      made.hit(1, address_of(symbol, which), {address_of(caller, 0) + 1});
  }
  void start() {
    made = MadeRecording();
    made.name(1, "app");
    made.map(1, path("app"));
  }
  void save(const std::string& file = "perf.data") const { write(file, made.as_file()); }
  Lines table(const std::string& options) const {
    return rows("perfsift report -q --no-children -g none " + options);
  }

  void build_statics(const std::string& first, const std::string& second, const std::string& flags = "-g") {
    run("mkdir a b");
    write(first, "static int helper(int x) { return x + 1; }\nint one(int x) { return helper(x); }\n");
    write(second, "static int helper(int x) { return x * 3; }\nint main(int n) { return helper(n); }\n");
    run(fmt::format("gcc -pie -fPIE {} {} {} -o app", flags, first, second));
    start();
    hit("helper", 3, 0);
    hit("helper", 1, 1);
    save();
  }
  void build_overloads() {
    write("app.cc", R"(
      int add(int x) { return x + 1; }
      int add(double x) { return x + 2; }
      int alone(long x) { return x; }
      struct Tree { int put(int x); };
      int Tree::put(int x) { return x; }
      int main() {})");
    run("g++ -g -pie -fPIE app.cc -o app");
    start();
    hit("_Z3addi", 4);
    hit("_Z3addd", 3);
    hit("_Z5alonel", 2, 0, "_ZN4Tree3putEi");
    hit("_ZN4Tree3putEi", 1);
    save();
  }

  MadeRecording made;

 private:
  uint64_t address_of(const std::string& symbol, size_t which) {
    if (symbols_.empty()) symbols_ = lines_of(run("nm -n app"));
    for (const std::string& line : symbols_)
      if (line.ends_with(" " + symbol) && which-- == 0)
        return MadeRecording::base + std::stoull(line, nullptr, 16);
    ADD_FAILURE() << "no symbol " << symbol;
    return 0;
  }

  Lines symbols_;
};

TEST_F(Namesakes, OverloadsKeepTheParametersThatTellThemApart) {
  build_overloads();
  EXPECT_THAT(table("--short-names -F sample,sym"),
              ElementsAre("4 [.] add(int)", "3 [.] add(double)", "2 [.] alone(…)", "1 [.] Tree::put(…)"));
  EXPECT_THAT(rows("perfsift report --format folded -g count"),
              UnorderedElementsAre("app;main;add(int) 4", "app;main;add(double) 3", "app;Tree::put;alone 2",
                                   "app;main;Tree::put 1"));
  for (const char* view : {"report -s symoff", "report -s dso", "report -s dso -g caller,function,address",
                           "script", "annotate"})
    EXPECT_THAT(run(fmt::format("perfsift {} --short-names", view)),
                AllOf(HasSubstr("add(int)"), HasSubstr("add(double)"), HasSubstr("alone(…)")))
        << view;
}

TEST_F(Namesakes, StaticFunctionsAreNamedWithTheirFiles) {
  build_statics("a/a.c", "b/b.c", "");
  EXPECT_THAT(table("-F sample,sym"), ElementsAre("3 [.] helper [a.c]", "1 [.] helper [b.c]"));
  EXPECT_THAT(rows("perfsift report --format folded -g count"),
              ElementsAre("app;main;helper [a.c] 3", "app;main;helper [b.c] 1"));
  EXPECT_THAT(run("perfsift annotate helper"), AllOf(HasSubstr("helper [a.c]"), HasSubstr("helper [b.c]")));

  EXPECT_THAT(table("-F sample,dso -S helper"), ElementsAre("4 app"));
  EXPECT_THAT(table("-F sample,dso -S 'helper [b.c]'"), ElementsAre("1 app"));
  EXPECT_THAT(table("-F sample,dso --where 'sym=helper [a.c]'"), ElementsAre("3 app"));
  EXPECT_EQ(rows("perfsift script -G -F ip,sym -S 'helper [a.c]'").size(), 3);
  EXPECT_THAT(rows("perfsift report -q --callers 'helper [b.c]'")[0], HasSubstr("25.00%"));
}

TEST_F(Namesakes, RustClosuresAreNamedWithTheirLinesOrHashes) {
  const std::string first = "_ZN3app4work28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE";
  const std::string second = "_ZN3app4work28_$u7b$$u7b$closure$u7d$$u7d$17hfedcba9876543210E";
  write("app.c",
        fmt::format("int one(void) asm(\"{}\"), two(void) asm(\"{}\");\n"
                    "int one(void) {{ return 1; }}\nint two(void) {{ return 2; }}\nint main() {{}}\n",
                    first, second));
  run("gcc -g -pie -fPIE app.c -o app");
  start();
  hit(first, 3);
  hit(second, 1);
  save();
  EXPECT_THAT(rows("perfsift report --format folded -g count"),
              ElementsAre("app;main;app::work::{{closure}} [app.c:2] 3",
                          "app;main;app::work::{{closure}} [app.c:3] 1"));
  EXPECT_THAT(table("-F sample,dso -S 'app::work::{{closure}} [app.c:3]'"), ElementsAre("1 app"));
  run("strip -g app");
  EXPECT_THAT(table("-F sample,sym --symfs /"), ElementsAre("3 [.] app::work::{{closure}} [h012345]",
                                                            "1 [.] app::work::{{closure}} [hfedcba]"));
}

TEST_F(Namesakes, SourceFilesKeepTheFoldersThatTellThemApart) {
  build_statics("a/util.c", "b/util.c");
  EXPECT_THAT(table("-F sample,srcfile"), ElementsAre("3 a/util.c", "1 b/util.c"));
  EXPECT_THAT(table("-F sample,srcline"), ElementsAre("3 a/util.c:1", "1 b/util.c:1"));
  EXPECT_THAT(table("-F sample,sym"), ElementsAre("3 [.] helper [a/util.c]", "1 [.] helper [b/util.c]"));
  for (const char* view : {"script -F ip,srcline", "annotate", "report -s dso -g caller,function,srcline"})
    EXPECT_THAT(run(fmt::format("perfsift {}", view)),
                AllOf(HasSubstr(" a/util.c:1"), HasSubstr(" b/util.c:1")))
        << view;
}

TEST_F(Namesakes, DiffKeepsThemApartWhereAllRunsDo) {
  build_statics("a/util.c", "b/util.c");
  for (const auto& [file, in_second] : {std::pair{"both.data", 5}, {"one.data", 0}}) {
    start();
    hit("helper", 2, 0);
    hit("helper", in_second, 1);
    save(file);
  }
  for (const char* key : {"sym", "srcfile", "srcline"}) {
    const std::string diff = fmt::format("perfsift diff --format json -s {} perf.data ", key);
    EXPECT_THAT(run(diff + "both.data"), AllOf(HasSubstr("a/util.c"), HasSubstr("b/util.c"))) << key;
    EXPECT_THAT(run(diff + "one.data"), AllOf(Not(HasSubstr("/util.c")), Not(HasSubstr("vanished")))) << key;
  }
}

TEST_F(Namesakes, ATrailingPartSelectsInEveryCommand) {
  build_overloads();
  EXPECT_THAT(table("-F sample,sym -S put"), ElementsAre("1 [.] Tree::put(int)"));
  EXPECT_EQ(rows("perfsift script -G -F ip,sym -S put").size(), 1);
  EXPECT_THAT(run("perfsift report -q --callees put"), HasSubstr("alone"));
  EXPECT_THAT(run("perfsift annotate put"), HasSubstr("Tree::put(int)"));
  EXPECT_THAT(run("perfsift annotate --caller put alone"), HasSubstr("alone(long)"));
  hit("_Z3addi", 1);
  save("more.data");
  EXPECT_THAT(run("perfsift diff --format json -S put perf.data more.data"),
              AllOf(HasSubstr("Tree::put"), Not(HasSubstr("alone"))));
}

TEST_F(Namesakes, AWholeMatchInAnotherBinaryRulesOutTrailingParts) {
  build_overloads();
  write("put.c", "int put(int x) { return x; }\n");
  run("gcc -shared -fPIC put.c -o libput.so");
  constexpr uint64_t library = 0x7000'0000;
  made.map(1, path("libput.so"), library);
  made.hit(1, library + address_in("libput.so", "put").value);
  save();
  EXPECT_THAT(table("-F sample,sym -S put"), ElementsAre("1 [.] put"));
  EXPECT_THAT(rows("perfsift script -G -F ip,sym -S put"), ElementsAre(Not(HasSubstr("Tree"))));
  for (const char* view : {"report -q --callers put", "annotate put"})
    EXPECT_THAT(run(fmt::format("perfsift {}", view)), Not(HasSubstr("Tree::put"))) << view;
}

TEST_F(Namesakes, AllCompilationsOfAMethodAreOneRow) {
  run("mkdir tmp");
  write("tmp/perf-1.map",
        "400000 100 JS:~sum /a.js:3:1\n400100 100 JS:*sum /a.js:3:1\n400200 100 JS:*sum /a.js:3:1\n"
        "400300 100 JS:*sum /b.js:3:1\n"
        "400400 100 int32 [App] S::Add(int32)[QuickJitted]\n400500 100 int32 [App] "
        "S::Add(int32)[OptimizedTier1]\n");
  made.name(1, "node");
  made.map(1, "//anon");
  for (uint64_t piece = 0; piece < 6; ++piece) made.hit(1, MadeRecording::base + piece * 0x100);
  save();
  EXPECT_THAT(
      table("--symfs . -F sample,sym"),
      ElementsAre("3 [.] JS:sum /a.js:3:1", "2 [.] int32 [App] S::Add(int32)", "1 [.] JS:sum /b.js:3:1"));
  EXPECT_THAT(rows("perfsift report --symfs . --format folded -g count"),
              Contains("node;JS:sum /a.js:3:1 3"));
  EXPECT_THAT(table("--symfs . -F sample,comm -S 'JS:sum /a.js:3:1'"), ElementsAre("3 node"));
  EXPECT_THAT(table("--symfs . -F sample,comm -S sum"), ElementsAre("4 node"));
}

}  // namespace
}  // namespace perfsift::test
