// What is no recording, and paths in a recording or a binary that lead to no ordinary file.
#include <fmt/core.h>
#include <unistd.h>

#include "commands.h"
#include "made_recording.h"

namespace perfsift::test {
namespace {

class Input : public Sandbox {
 public:
  void expect_refusal(const std::string& cause, const std::string& prefix = "") const {
    for (const std::string& command : reading_commands()) {
      const Outcome outcome = attempt(prefix + command);
      EXPECT_EQ(outcome.status, 2) << command;
      EXPECT_EQ(outcome.out, "") << command;
      EXPECT_THAT(lines_of(outcome.err), ElementsAre(AllOf(HasSubstr("perf.data: "), HasSubstr(cause))))
          << command;
    }
  }

  // Makes the library `name` from a function `hot`, and a recording with a sample in it.
  void sample_library(const std::string& name, const std::string& options) const {
    write("hot.c", "int hot(int x) { return x * 3; }\n");
    run(fmt::format("gcc -g -shared -fPIC {} hot.c -o {}", options, name));
    MadeRecording made;
    made.map(1, path(name));
    made.hit(1, MadeRecording::base + std::stoull(run("nm -D " + name + " | grep ' hot$'"), nullptr, 16));
    write("perf.data", made.as_pipe());
  }
};

TEST_F(Input, NoRecording) {
  expect_refusal("No such file");
  const std::pair<const char*, const char*> cases[] = {
      {"true >perf.data", "the file is empty"},
      {"perfsift script -i $FIXTURES/demo/perf.data >perf.data", "it is text"},
      {"gzip <$FIXTURES/demo/perf.data >perf.data", "gzip -d"},
      {"cp $FIXTURES/demo/opt/demo/ledger perf.data", "it is a program"},
      {"head -c 4096 /dev/zero >perf.data", "starts with zeros"},
      {"printf PERFILE2 >perf.data", "cut short within its header"},
      {"rm perf.data; ln -s /dev/zero perf.data", "starts with zeros"},
      {"rm perf.data; mkdir perf.data", "it is a folder"}};
  for (const auto& [making, cause] : cases) {
    run(making);
    expect_refusal(cause);
  }
}

TEST_F(Input, ZstdArchive) {
  REQUIRE_TOOL("zstd");
  run("zstd <$FIXTURES/demo/perf.data >perf.data");
  expect_refusal("zstd -d");
  EXPECT_EQ(run("zstd -dc perf.data | perfsift script -i -"),
            run("perfsift script -i $FIXTURES/demo/perf.data"));
}

TEST_F(Input, Unreadable) {
  run("install -m 000 $FIXTURES/demo/perf.data .");
  // Without these capabilities, root is held to a file's mode like anyone else.
  const std::string ordinary = geteuid() == 0 ? "setpriv --bounding-set=-dac_override,-dac_read_search " : "";
  if (attempt(ordinary + "true").status != 0) GTEST_SKIP() << "cannot give up root's rights";
  expect_refusal("Permission denied", ordinary);
}

TEST_F(Input, ShrinksWhileItIsRead) {
  MadeRecording made;
  for (int index = 0; index < 300'000; ++index) made.hit(1, MadeRecording::base);
  write("perf.data", made.as_pipe());
  const Outcome outcome =
      attempt("perfsift script -j1 | { head -c1; truncate -s0 perf.data; cat; } >/dev/null");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("an input file shrank"));
}

TEST_F(Input, RecordedPathsThatWouldBlock) {
  run("mkdir -p root/tmp root/dev; mkfifo fifo root/fifo root/tmp/perf-1.map; ln -s /dev/zero "
      "root/dev/endless");
  MadeRecording made;
  uint64_t start = MadeRecording::base;
  for (const char* name : {"/fifo", "/dev/endless", "//anon", "/dev"}) {
    made.map(1, name, start, 4096);
    made.hit(1, std::exchange(start, start + 4096));
  }
  write("perf.data", made.as_pipe());
  for (const std::string& command : reading_commands()) {
    const Outcome outcome = attempt(within_bounds(command + " --symfs root"));
    EXPECT_THAT(outcome.status, testing::AnyOf(0, 2)) << command;
    if (command.ends_with("annotate")) continue;
    for (const char* name : {"fifo", "endless", "perf-1.map", "dev"})
      EXPECT_THAT(outcome.err, HasSubstr(fmt::format("/{}: not a regular file", name))) << command;
  }
}

TEST_F(Input, FilesThatABinaryNamesWouldBlock) {
  const std::string commands[] = {"perfsift report -s sym,srcline", "perfsift script -F +srcline",
                                  "perfsift annotate hot"};
  for (const char* special : {"mkfifo", "ln -s /dev/zero"}) {
    for (const char* blocked : {"hot.c", "*.dwo", "lib.so.dwp", "lib.debug"}) {
      run("rm -f hot.c *.dwo lib.*");
      const std::string_view name = blocked;
      sample_library("lib.so", name.find(".dw") != std::string_view::npos ? "-gsplit-dwarf" : "");
      if (name == "lib.debug")
        run("objcopy --only-keep-debug lib.so lib.debug; objcopy -g --add-gnu-debuglink=lib.debug lib.so");
      run(fmt::format("name=$(echo {}); rm -f $name; {} $name", blocked, special));
      for (const std::string& command : commands)
        EXPECT_THAT(run(within_bounds(command)), HasSubstr("hot")) << special << ' ' << blocked;
    }
  }
}

TEST_F(Input, SymbolListsAsPeopleSaveThem) {
  const std::string report = "perfsift report -i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo ";
  const std::vector<std::string> names =
      lines_of(run(report + "-q --no-children -g none -F sym | awk 'NF {print $2}'"));
  ASSERT_GE(names.size(), 3);
  const std::string expected = run(fmt::format("{}-S {},{}", report, names[0], names[1]));
  EXPECT_NE(expected, run(report));
  for (const char* shape : {"{}\n{}\n", "{}\r\n{}\r\n", "{}\n{}", "\n{}\n\r\n \n{}\n\n",
                            "\xef\xbb\xbf{}\r\n{}", " {}\t\n{} \n"}) {
    write("list", fmt::format(fmt::runtime(shape), names[0], names[1]));
    EXPECT_EQ(run(report + "-S file://list"), expected) << shape;
  }
  for (const char* making : {"true", "printf 'a\\rb\\r'", "echo a | iconv -t UTF-16"}) {
    const Outcome outcome = attempt(fmt::format("{} >list; {}-S file://list", making, report));
    EXPECT_EQ(outcome.status, 2) << making;
    EXPECT_THAT(outcome.err, HasSubstr("list: ")) << making;
  }
}

}  // namespace
}  // namespace perfsift::test
