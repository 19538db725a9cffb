// What is no recording, and paths in a recording or a binary that lead to no ordinary file.
#include <fmt/format.h>
#include <unistd.h>

#include "commands.h"

namespace perfsift::test {
namespace {

class Input : public Sampled {
 public:
  void expect_refusal(const std::string& cause, const std::string& prefix = "") const {
    for (const std::string& command : reading_commands())
      EXPECT_THAT(refusal(prefix + command), AllOf(HasSubstr("perf.data: "), HasSubstr(cause))) << command;
  }

  // Makes lib.so from a function `hot`, and a recording with a sample in it.
  void sample_library(const std::string& options) const {
    write("hot.c", "int hot(int x) { return x * 3; }\n");
    run(fmt::format("gcc -g -shared -fPIC {} hot.c -o lib.so", options));
    sample_function("lib.so", "hot");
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

TEST_F(Input, ATrailerThatPointsAtTheRecordsIsDamaged) {
  run("cp $FIXTURES/demo/perf.data . && chmod +w perf.data");
  std::string file = read("perf.data");
  const auto word_at = [&](size_t offset) {
    return load<uint64_t>(&bytes_of(file)[offset], std::endian::little);
  };
  // The table of sections follows the records, and its sixth entry is that of the number of CPUs.
  const uint64_t records = word_at(40);
  file.replace(records + word_at(48) + 5 * size_t{16}, 8, little_endian(records));
  write("perf.data", file);
  const Outcome outcome = attempt("perfsift report --header-only");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("arch : x86_64"), Not(HasSubstr("nrcpus"))));
  EXPECT_THAT(attempt("perfsift script").err, HasSubstr("is cut short or damaged, though no sample is lost"));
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
      sample_library(name.find(".dw") != std::string_view::npos ? "-gsplit-dwarf" : "");
      if (name == "lib.debug")
        run("objcopy --only-keep-debug lib.so lib.debug; objcopy -g --add-gnu-debuglink=lib.debug lib.so");
      sample_function("lib.so", "hot");
      run(fmt::format("name=$(echo {}); rm -f $name; {} $name", blocked, special));
      for (const std::string& command : commands)
        EXPECT_THAT(run(within_bounds(command)), HasSubstr("hot")) << special << ' ' << blocked;
    }
  }
}

TEST_F(Input, ASharedDebugFileWouldBlock) {
  sample_library("");
  write("link", path("shared.debug") + '\0' + std::string(20, 'i'));
  run("objcopy --add-section .gnu_debugaltlink=link lib.so; mkfifo shared.debug");
  sample_function("lib.so", "hot");
  EXPECT_THAT(run(within_bounds("perfsift report -s srcline")), HasSubstr("hot.c:1"));
}

TEST_F(Input, KernelFilesWouldBlock) {
  run("mkdir root; mkfifo root/vmlinux root/fat.ko{,.zst,.xz,.gz}");
  MadeRecording made;
  made.map(-1, "/fat.ko");
  made.mmap(made.next(-1), 1 << 30, 4096, 1 << 30, "[kernel.kallsyms]_text");
  for (const uint64_t ip : {MadeRecording::base, 1UL << 30})
    made.sample(made.next(1), {.ip = ip, .mode = perfdata::CpuMode::Kernel});
  write("perf.data", made.as_pipe());
  const Outcome outcome = attempt(within_bounds("perfsift report --symfs root"));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("[fat]"), HasSubstr("[kernel.kallsyms]")));
  EXPECT_THAT(outcome.err, HasSubstr("fat.ko: not a regular file"));
}

TEST_F(Input, CachedFilesWouldBlock) {
  run(R"(id=$(readelf -n $FIXTURES/demo/opt/demo/ledger | sed -n 's/.*Build ID: //p')
         cache=.debug/.build-id/${id:0:2}/${id:2}; mkdir -p $cache; mkfifo $cache/{elf,debug})");
  EXPECT_THAT(attempt(within_bounds("perfsift report -i $FIXTURES/demo/perf.data")).err,
              HasSubstr("of the samples have no names"));
}

TEST_F(Input, APartOfARecordingWouldBlock) {
  run("mkdir perf.data; cp $FIXTURES/demo/perf.data perf.data/data; mkfifo perf.data/data.0");
  EXPECT_THAT(refusal(within_bounds("perfsift report")), HasSubstr("data.0: not a regular file"));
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
    EXPECT_THAT(refusal(fmt::format("{} >list; {}-S file://list", making, report)), HasSubstr("list: "))
        << making;
  }
}

}  // namespace
}  // namespace perfsift::test
