// What reaches the terminal and the disk.
#include <fmt/format.h>

#include "commands.h"

namespace perfsift::test {
namespace {

using Results = Sandbox;

bool has_control_code(std::string_view text) {
  return std::ranges::any_of(text,
                             [](unsigned char byte) {
                               return (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f;
                             }) ||
         text.find("\xc2\x9b") != std::string_view::npos || text.find("Z\x9b") != std::string_view::npos;
}

TEST_F(Results, NoEscapeCodeGetsThrough) {
  // A title, a colour, a carriage return, and CSI in its one-byte and UTF-8 forms.
  const std::string codes = "\033]0;t\007\033[31m\010Z\x9b\xc2\x9b\177";
  write("source" + codes + ".c",
        fmt::format("const char* hot(void) {{ return \"text{0}\"; }} /* {0} */\n", codes));
  run("gcc -g -shared -fPIC source*.c -o plain.so");
  const uint64_t hot = MadeRecording::base + address_in("plain.so", "hot").value;
  run(fmt::format("objcopy --redefine-sym 'hot=hot{0}' plain.so 'lib{0}'", codes));
  write("root/tmp/perf-1.map", "700000 100 jitted" + codes);
  run("mkdir -p root$(dirname $PWD); ln -s $PWD root$PWD");

  MadeRecording made("event\r" + codes);
  made.add_feature(3, little_endian(32U) + ("host" + codes).append(32, '\0'));
  made.name(1, "comm\r\n" + codes);
  made.map(1, path("lib" + codes));
  made.map(1, "/missing\r" + codes, 0x600000, 4096);
  made.map(1, "//anon", 0x700000, 4096);
  for (const uint64_t ip : {hot, hot + 4, 0x600000UL, 0x700000UL}) made.hit(1, ip, {hot + 5});
  write("perf.data", made.as_pipe());

  for (const char* command : {"report",
                              "report --header -v",
                              "report --stats",
                              "report --hierarchy",
                              "report -t,",
                              "report -g folded",
                              "report -s comm,pid,tid,dso,symoff,srcline,srcfile",
                              "report -g graph,0,caller,srcline",
                              "report --format json",
                              "report --format csv",
                              "report --format folded",
                              "report --format flamegraph",
                              "report --format firefox",
                              "script --header --show-mmap-events --show-task-events -F +srcline,+dsoff",
                              "script --format jsonl -F +srcline",
                              "annotate -l -P",
                              "annotate --stable",
                              "annotate --format json",
                              "annotate hot",
                              "annotate ho",
                              "report -S hot",
                              "report -s symoffexcerpt",
                              "diff --annotate ho perf.data perf.data",
                              "report --strict",
                              "report -s type,typeoff",
                              "annotate --data-type",
                              "annotate --data-type --format json",
                              "annotate --code-with-type",
                              "diff --shares perf.data perf.data",
                              "diff --format markdown perf.data perf.data",
                              "diff --format json perf.data perf.data",
                              "diff --format flamegraph perf.data perf.data"}) {
    const Outcome outcome = attempt(fmt::format("perfsift {} --symfs root", command));
    EXPECT_FALSE(has_control_code(outcome.out + outcome.err)) << command;
    EXPECT_THAT(outcome.out + outcome.err, testing::AnyOf(HasSubstr("\\x1b]0;t"), HasSubstr("\\u001b]0;t")))
        << command;
  }
  EXPECT_THAT(run("perfsift annotate --symfs root"), AllOf(HasSubstr("hot\\x1b"), HasSubstr("/* \\x1b")));
}

TEST_F(Results, AFullDiskIsAnError) {
  run("cp $FIXTURES/s390x/fp.data perf.data; mkdir out; echo earlier >out/old");
  std::vector<std::string> commands = reading_commands();
  for (const std::string format : {"json", "csv", "flamegraph", "pprof", "firefox"})
    commands.push_back("perfsift report --format " + format);
  for (std::string& command : commands) {
    command += " --symfs $FIXTURES/s390x/symfs";
    for (const char* target : {" >/dev/full", " -o /dev/full"}) {
      const Outcome outcome = attempt(command + target);
      EXPECT_EQ(outcome.status, 2) << command;
      EXPECT_THAT(outcome.err, HasSubstr("No space left on device")) << command;
    }
    for (const char* name : {"old", "new"}) {
      const Outcome outcome = attempt(fmt::format("(ulimit -f 1; {} -o out/{}) 2>&1 | cat", command, name));
      EXPECT_EQ(outcome.status, 2) << command;
      EXPECT_THAT(outcome.out, HasSubstr(fmt::format("out/{}: File too large", name))) << command;
      EXPECT_EQ(run("ls -A out; cat out/old"), "old\nearlier\n") << command;
    }
  }
}

TEST_F(Results, ASignalLeavesNoFile) {
  MadeRecording made;
  for (int index = 0; index < 100'000; ++index) made.hit(1, MadeRecording::base);
  write("made.data", made.as_pipe());
  run("mkdir out; mkfifo live");
  for (const auto& [name, number] : {std::pair{"INT", 2}, {"TERM", 15}, {"KILL", 9}}) {
    // The pipe holds less than the recording, so the output is open by the time that cat ends.
    const Outcome outcome = attempt(fmt::format(
        "set -m; perfsift script -i live -o out/text & exec 3>live; cat made.data >&3; kill -{} $!; wait $!",
        name));
    EXPECT_EQ(outcome.status, 128 + number);
    EXPECT_EQ(run("ls -A out"), "") << name;
  }
}

TEST_F(Results, AFileKeepsItsModeAndItsLinks) {
  const std::string script = "perfsift script -i $FIXTURES/demo/perf.data";
  const std::string longest_name(255, 'n');
  run(fmt::format("install -m 600 /dev/null private; ln -s private link; {0} -o link; {0} -o {1}", script,
                  longest_name));
  EXPECT_EQ(run("stat -c %a private; readlink link"), "600\nprivate\n");
  EXPECT_EQ(read("private"), run(script));
  EXPECT_EQ(read(longest_name), read("private"));
}

}  // namespace
}  // namespace perfsift::test
