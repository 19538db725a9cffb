// Results go where they were sent, whatever state the standard streams are in.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <thread>

#include "base/file.h"
#include "base/output.h"
#include "support/sandbox.h"

namespace perfsift::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class Streams : public Sandbox {
 public:
  Streams() {
    run("cp $FIXTURES/demo/perf.data .");
    results = run(report);
  }

  // Without --symfs, it also warns of the missing binary.
  const std::string report = "perfsift report -q -g none -s dso,sym";
  std::string results;
};

TEST_F(Streams, ClosedOnesTakeNoOtherFilesPlace) {
  ASSERT_THAT(attempt(report).err, StartsWith("perfsift: "));
  for (const char* closed : {"2>&-", ">&-", "<&- 2>&-", "<&- >&- 2>&-"}) {
    run(fmt::format("rm -f out; {} -o out {}", report, closed));
    EXPECT_EQ(read("out"), results) << closed;
  }
  EXPECT_EQ(run(report + " 2>&-"), results);
  run(report + " -o /dev/null >&-");
  EXPECT_THAT(refusal(report + " >&-"), HasSubstr("standard output: it is not open for writing"));
  EXPECT_THAT(refusal(report + " -o /dev/stdout >&-"), HasSubstr("/dev/stdout: it is not open"));
  EXPECT_THAT(refusal(report + " -i - <&-"), HasSubstr("standard input"));
}

TEST_F(Streams, AFileThatIsAlreadyOpenKeepsWhatElseIsWrittenToIt) {
  run("ln -s /dev/stdout link");
  for (const char* name : {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link", "log"}) {
    run(fmt::format("{{ echo before; {} -o {}; echo after; }} >log", report, name));
    EXPECT_EQ(read("log"), "before\n" + results + "after\n") << name;
  }
  run(fmt::format("echo before >log; {} -o /dev/fd/7 7>>log", report));
  EXPECT_EQ(read("log"), "before\n" + results);
  run(report + " -o log 2>log");
  EXPECT_THAT(read("log"), testing::AllOf(HasSubstr(results), HasSubstr("perfsift: ")));
  EXPECT_THAT(refusal(report + " -o /dev/fd/77"), HasSubstr("/dev/fd/77"));
}

TEST_F(Streams, LinksAndFifosStayWhatTheyAre) {
  run(fmt::format("mkdir sub; ln -s new sub/dangling; {} -o sub/dangling; test -L sub/dangling", report));
  EXPECT_EQ(read("sub/new"), results);
  run(fmt::format("seq 1000 >one; ln one other; {} -o one", report));
  EXPECT_EQ(read("other"), results);
  EXPECT_EQ(run(fmt::format("mkfifo fifo; {} -o fifo & cat fifo; wait $!; test -p fifo", report)), results);
  EXPECT_EQ(run(fmt::format("install -m 666 /dev/null open; umask 77; {} -o open; stat -c %a open", report)),
            "666\n");
  EXPECT_THAT(refusal("ln -s loop loop; " + report + " -o loop"), HasSubstr("Too many levels"));
}

TEST_F(Streams, NoInputIsWrittenTo) {
  run("mkdir folder; cp perf.data folder/data; ln -s perf.data link");
  for (const char* rest : {"-o perf.data", "-o link", ">>perf.data", "-o /dev/stdout >>perf.data",
                           "-i - -o perf.data <perf.data", "-i folder -o folder/data"})
    EXPECT_THAT(refusal(fmt::format("{} {}", report, rest)), HasSubstr("would replace an input")) << rest;
  run("cmp perf.data $FIXTURES/demo/perf.data && cmp perf.data folder/data");
}

// A thread's stack is as large as the limit for stacks, which here is more than all the memory allowed.
TEST_F(Streams, ResultsComeWhenNoThreadCanBeStarted) {
  if (is_sanitized) GTEST_SKIP() << "not with sanitizers: they need more address space";
  const std::string limits = "ulimit -s 4000000 && ulimit -v 2000000";
  if (attempt(limits).status != 0) GTEST_SKIP() << "the limit for stacks cannot be raised";
  EXPECT_EQ(run(fmt::format("{} && {} -j4", limits, report)), results);
}

TEST(NonBlockingPipe, IsWaitedFor) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
  const std::string text(1 << 20, 'x');
  const std::jthread writer([&] {
    const FileDescriptor end(ends[1], "pipe");
    Output output(fmt::format("/dev/fd/{}", end.get()));
    output.write(text);
    output.finish();
  });
  EXPECT_EQ(FileDescriptor(ends[0], "pipe").read_all().size(), text.size());
}

using AsPerf = Sandbox;

TEST_F(AsPerf, TakesPerfsOptionsBeforeTheCommand) {
  run("cp $FIXTURES/demo/perf.data .; program=$FIXTURES/demo/opt/demo/ledger\n"
      "id=$(readelf -n $program | sed -n 's/.*Build ID: //p'); install -D $program "
      "cache/.build-id/${id::2}/${id:2}/elf");
  for (const char* options : {"--buildid-dir cache", "--no-pager --buildid-dir=cache"})
    EXPECT_THAT(run(fmt::format("perfsift {} report", options)), HasSubstr("find_account")) << options;
  EXPECT_THAT(refusal("perfsift --buildid-dir"), HasSubstr("needs a value"));
}

TEST_F(AsPerf, FindsTheRealPerfBehindLinksAndWrappers) {
  write("real/perf", "#!/bin/sh\necho \"real: $*\"\n");
  write("wrapper/perf", "#!/bin/sh\nperfsift \"$@\"\n");
  run("chmod +x */perf; mkdir link; ln -s $(command -v perfsift) link/perf");
  const std::string perf = "PATH=$PWD/link:$PWD/wrapper:$PWD/real:$PATH timeout 20 perf ";
  for (const std::string words : {"evlist -v", "--buildid-dir d record true", "--version"})
    EXPECT_THAT(run((words == "--version" ? "PATH=$PWD/link:$PWD/real:$PATH perf " : perf) + words),
                EndsWith("real: " + words + "\n"));
  EXPECT_THAT(run(perf + "report --help"), HasSubstr("perfsift"));
}

}  // namespace
}  // namespace perfsift::test
