// perf's options and forms of command that its users' scripts have. The expected lines are as perf 7.3 has
// them.
#include <fmt/format.h>

#include "support/scripted.h"

namespace perfsift {
namespace {

using perfdata::RecordType;
using test::RecordingWriter;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

class AsInPerf : public test::Scripted {
 public:
  static constexpr uint64_t second = 1'000'000'000;

  void use_demo() const { run("cp $FIXTURES/demo/perf.data . && ln -s $FIXTURES/demo root"); }
  void add_feature(uint64_t feature, const std::string& body) {
    recording.record(RecordType::Feature, recording.pack(feature) + body);
  }
  std::string text_of(std::string text) const {
    text.resize(16);
    return recording.pack(16U) + text;
  }
  // The samples' clock showed 100 s at noon of 1 March 2026, UTC.
  void add_clock() {
    add_feature(29, recording.pack(1U, 1U, 1'772'366'400 * second + 500'000'000, 100 * second));
  }
  Lines piped(const std::string& arguments) const {
    write("perf.data", recording.as_pipe());
    return test::lines_of(run("TZ=EET-2 perfsift " + arguments));
  }
};

TEST_F(AsInPerf, KeysMayBeAbbreviatedAndASecondListReplacesTheFirst) {
  use_demo();
  const std::string report = "perfsift report --symfs root -g none ";
  for (const auto& [typed, meant] :
       std::initializer_list<std::pair<std::string, std::string>>{{"-s c,d,s", "-s comm,dso,sym"},
                                                                  {"-s p,SYM,sam", "-s pid,sym,sample"},
                                                                  {"-F p,s,sy", "-F period,sample,sym"},
                                                                  {"-s comm -s +srcl", "-s +srcline"},
                                                                  {"-F comm -F ov,dso", "-F overhead,dso"}})
    EXPECT_EQ(run(report + typed), run(report + meant)) << typed;
  const std::string diff = "perfsift diff --symfs root perf.data $FIXTURES/demo/perf.data ";
  EXPECT_EQ(run(diff + "-s comm -s d,s"), run(diff));
}

TEST_F(AsInPerf, OptionsForCodeShapeExcerptsOrSayThatTheyDoNot) {
  use_demo();
  const std::string excerpts = "perfsift report --symfs root --no-children -g none -s symoffexcerpt ";
  EXPECT_THAT(run(excerpts), AllOf(HasSubstr("%rax"), HasSubstr("ledger.c:")));
  EXPECT_THAT(run(excerpts + "-M intel"), AllOf(HasSubstr("rax"), Not(HasSubstr("%rax"))));
  EXPECT_THAT(run(excerpts + "--no-source"), Not(HasSubstr("ledger.c:")));
  EXPECT_NE(run(excerpts + "--asm-raw"), run(excerpts));

  const test::Outcome plain = attempt("perfsift report --symfs root --stdio -M intel");
  EXPECT_EQ(std::tie(plain.status, plain.out),
            std::tuple(0, run("perfsift report --symfs root --no-source")));
  EXPECT_THAT(plain.err, HasSubstr("--disassembler-style changes nothing here"));
}

TEST_F(AsInPerf, ASummaryRefusesWhatWouldLeaveOutPartsOfAReport) {
  use_demo();
  for (const char* options :
       {"--stats --no-children", "--stats -g none", "--header-only --no-inline", "--tasks --no-call-graph"})
    EXPECT_THAT(refusal(fmt::format("perfsift report {}", options)), HasSubstr("does not apply to"))
        << options;
}

TEST_F(AsInPerf, TasksStandUnderTheirParentsWithTheirLastMaps) {
  recording.fork({0, 7}, 9, true);
  recording.fork({0, 9}, 7, true);  // no task is its own ancestor
  recording.comm({1, 10}, "shell");
  recording.mmap2({2, 10}, {.start = 0x1000, .size = 0x3000, .offset = 0x100, .path = "/bin/sh"});
  recording.fork({3, 30}, 10);
  recording.fork({4, 20}, 10);
  recording.comm({5, 20}, "ls", true);
  recording.mmap2({6, 20}, {.start = 0x8000, .size = 0x1000, .path = "/bin/ls", .build_id = "\x12\x34"});
  recording.mmap2({7, 30}, {.start = 0x2000, .size = 0x1000, .path = "//anon", .protection = 7});
  recording.fork({8, 20, 21}, 20);
  recording.exit({9, 30}, 10);
  recording.sample({10, 10}, {});
  EXPECT_THAT(piped("report --tasks"),
              ElementsAre("#      pid      tid     ppid  comm", "         0        0       -1 |swapper",
                          "         9        9       -1 | :9", "         7        7        9 |  :7",
                          "        10       10       -1 | shell", "        20       20       10 |  ls",
                          "        20       21       20 |   ls", "        30       30       10 |  shell"));
  EXPECT_THAT(rows("perfsift report --mmaps | tail -n +5"),
              ElementsAre("10 10 -1 | shell", "1000-4000 r-xp 00000100 /bin/sh", "20 20 10 | ls",
                          "8000-9000 r-xp 00000000 1234 /bin/ls", "20 21 20 | ls",
                          "8000-9000 r-xp 00000000 1234 /bin/ls", "30 30 10 | shell",
                          "1000-2000 r-xp 00000100 /bin/sh", "2000-3000 rwxp 00000000 //anon",
                          "3000-4000 r-xp 00002100 /bin/sh"));
}

TEST_F(AsInPerf, ThreadsHaveTheirCounts) {
  constexpr uint64_t with_time_and_id = 1 | 4;
  recording = RecordingWriter(
      {{.name = "cycles", .read_format = with_time_and_id}, {.name = "cs", .read_format = with_time_and_id}});
  recording.sample({1}, {});
  write("none.data", recording.as_file());
  EXPECT_THAT(attempt("perfsift report -T -s comm -i none.data").err, HasSubstr("perf record -s"));

  const auto add_count = [&](uint64_t time, int32_t tid, size_t event, uint64_t count) {
    const uint64_t id = RecordingWriter::id_of(event);
    recording.record(RecordType::Read,
                     recording.pack(1, tid, count, uint64_t{99}, id, 1, tid, time, 0U, 0U, id));
  };
  add_count(5, 2, 0, 1'000'000);
  add_count(6, 2, 0, 234);
  add_count(3, 1234, 1, 500);
  EXPECT_THAT(
      piped("report -T -s comm | tail -3"),
      ElementsAre("# PID   TID   cycles   cs", "    1  1234        0  500", "    1     2  1000234    0"));
}

TEST_F(AsInPerf, TheHeaderHasTheDateTheClockAndTheTopology) {
  add_feature(7, recording.pack(2U, 2U));
  add_feature(13, recording.pack(1U) + text_of("0-1") + recording.pack(2U) + text_of("0") + text_of("1") +
                      recording.pack(0, 0, 4, 0, 1U) + text_of("0-1") + recording.pack(0, 0));
  add_feature(14, recording.pack(1U, 0U, uint64_t{2048}, uint64_t{512}) + text_of("0-1"));
  add_feature(20,
              recording.pack(1U, 1U, 2U, 64U, 8U, 8U) + text_of("Unified") + text_of("1024K") + text_of("0"));
  add_feature(22, recording.pack(uint64_t{1}, uint64_t{1} << 30, uint64_t{1}, uint64_t{0}, uint64_t{8},
                                 uint64_t{8}, uint64_t{0b11101}));
  add_feature(31, recording.pack(5U));
  add_clock();
  recording.sample({1}, {});
  write("perf.data", recording.as_pipe());
  run("touch -d '2026-03-02 08:00:00 UTC' perf.data");
  const auto header = [&](const std::string& command) {
    return test::lines_of(run("export TZ=EET-2; " + command));
  };
  EXPECT_THAT(header("perfsift report --header-only -I"),
              IsSupersetOf({"# captured on    : Mon Mar  2 10:00:00 2026", "# sibling sockets : 0-1",
                            "# sibling dies    : 0-1", "# sibling threads : 1",
                            "# CPU 1: Core ID 4, Die ID 0, Socket ID 0",
                            "# node0 meminfo  : total = 2048 kB, free = 512 kB", "# node0 cpu list : 0-1",
                            "#  L2 Unified            1024K [0]", "#    0 [4G]: 0,2-4",
                            "# PMU_CAPS info is damaged", "# clockid: monotonic (1)"}));
  EXPECT_THAT(header("perfsift report --header-only"),
              Contains("# reference time: 2026-03-01 14:00:00.500000 = 1772366400.500000 (TOD) = "
                       "100.000000000 (monotonic)"));
  EXPECT_THAT(header("cat perf.data | perfsift script --header-only -i -"),
              AllOf(Contains("# captured on    : Sun Mar  1 14:00:00 2026"),
                    Contains("# CPU_TOPOLOGY info available, use -I to display"),
                    Not(Contains(HasSubstr("sibling")))));
}

TEST_F(AsInPerf, ADamagedRecordIsNamedWithItsPlace) {
  recording.sample({1}, {});
  const size_t offset = recording.as_pipe().size();
  recording.record(RecordType::Mmap2, recording.pack(uint64_t{0}));
  write("perf.data", recording.as_pipe());
  EXPECT_THAT(attempt("perfsift report").err, HasSubstr(fmt::format("MMAP2 (10) at offset {:#x}: ", offset)));
}

TEST_F(AsInPerf, TimesCountFromTheFirstLineOrTheOneBeforeOrAreDates) {
  add_clock();
  recording.comm({100 * second}, "app");
  recording.sample({100 * second + 250'000'000}, {});
  recording.sample({100 * second + 750'000'000, 2}, {});
  recording.sample({103 * second + 1}, {});
  EXPECT_THAT(piped("script -F time --reltime"),
              ElementsAre("    0.000000: ", "    0.500000: ", "    2.750000: "));
  EXPECT_THAT(piped("script -F time --deltatime --ns"),
              ElementsAre("    0.000000000: ", "    0.500000000: ", "    2.250000001: "));
  EXPECT_THAT(piped("script -F time --deltatime --pid 1"), ElementsAre("    0.000000: ", "    2.750000: "));
  EXPECT_THAT(piped("script -F time --reltime --time 0.5,9"),
              ElementsAre("    0.000000: ", "    2.250000: "));
  EXPECT_THAT(piped("script -F time --time '0, 100.5'"), ElementsAre("  100.250000: "));
  EXPECT_THAT(piped("script -F tod,time --pid 1"), ElementsAre("2026-03-01 14:00:00.750000   100.250000: ",
                                                               "2026-03-01 14:00:03.500000   103.000000: "));
  EXPECT_THAT(piped("script -F tod,time --pid 2 --reltime --format jsonl"),
              ElementsAre(R"({"tod":1772366401250000000,"time":0})"));
  EXPECT_THAT(refusal("perfsift script --reltime --deltatime"), HasSubstr("give either"));
  EXPECT_THAT(refusal("perfsift script --reltime -F comm"), HasSubstr("need the field 'time'"));
  EXPECT_THAT(refusal("perfsift script -F +tod -i $FIXTURES/demo/perf.data"), HasSubstr("perf record -k"));
}

TEST_F(AsInPerf, DeltasRunOnThroughALongRecording) {
  for (uint64_t index = 0; index < 3000; ++index) recording.sample({second + index * 7000}, {});
  EXPECT_THAT(script("-F time --deltatime -j4 | uniq -c"), ElementsAre("1 0.000000:", "2999 0.000007:"));
}

TEST_F(AsInPerf, EachEventCanGoToAFileOfItsOwn) {
  recording = RecordingWriter({{.name = "cycles"}, {.name = "cpu/event=1/"}});
  recording.comm({1}, "app");
  for (size_t index = 0; index < 5; ++index)
    recording.sample({2 + index}, {.period = index, .event = index % 2});
  EXPECT_THAT(script("--per-event-dump -F period --show-task-events"),
              ElementsAre("PERF_RECORD_COMM: app:1/1"));
  EXPECT_THAT(rows("cat perf.data.cycles.dump"), ElementsAre("0", "2", "4"));
  EXPECT_THAT(rows("cat perf.data.cpu_event=1_.dump"), ElementsAre("1", "3"));
  EXPECT_THAT(rows("rm *.dump; perfsift script --per-event-dump -e cycles; ls *.dump"),
              ElementsAre("perf.data.cycles.dump"));
}

TEST_F(AsInPerf, TheKernelsPathIsThatOfItsImage) {
  write("kernel.c", R"(asm(".text; .globl _text; _text: nop"); void work(void) {})");
  run("cc -nostdlib -static -Wl,-e,_text,-Ttext=0xffffffff81000000 -fno-pic kernel.c -o vmlinux "
      "-Wl,--build-id=0x" +
      std::string(40, '4'));
  recording.list_build_id("[kernel.kallsyms]", std::string(20, '\x44'));
  const uint64_t start = address_in("vmlinux", "_text").value;
  recording.mmap({0, -1, 0}, start, 0x1000, start, "[kernel.kallsyms]_text");
  recording.sample({1}, {.ip = address_in("vmlinux", "work").value, .mode = perfdata::CpuMode::Kernel});
  EXPECT_THAT(script("-k vmlinux -F ip,sym,dso"),
              ElementsAre(testing::EndsWith(" work ([kernel.kallsyms])")));
  EXPECT_THAT(script("-k vmlinux -F ip,sym,dso --show-kernel-path"),
              ElementsAre(testing::EndsWith(" work (vmlinux)")));
}

TEST_F(AsInPerf, ScriptsForFlameGraphsAndGeckoAreTheExports) {
  use_demo();
  run("cp perf.data other.data; perfsift script report flamegraph --symfs root; perfsift script report gecko "
      "--symfs root;"
      "perfsift script -i other.data report flamegraph -- --allow-download -o page.html --symfs root;"
      "perfsift script report gecko --save-only out.json -i other.data --symfs root");
  for (const auto& [file, options] :
       std::initializer_list<std::pair<std::string, std::string>>{{"flamegraph.html", "flamegraph"},
                                                                  {"gecko_profile.json", "firefox"},
                                                                  {"page.html", "flamegraph -i other.data"},
                                                                  {"out.json", "firefox -i other.data"}})
    EXPECT_TRUE(read(file) == run("perfsift report --symfs root --format " + options)) << file;
}

TEST_F(AsInPerf, MemReportWeighsSamplesAndCountsThem) {
  namespace field = perfdata::field;
  recording = RecordingWriter(
      {RecordingWriter::Event{.more_fields = field::weight | field::data_src | field::phys_addr}});
  recording.sample({1}, {.after_chain = {30, 0, 0x1000}});
  recording.sample({2}, {.after_chain = {10, 0, 0x2000}});
  write("mem.data", recording.as_file());
  EXPECT_THAT(rows("perfsift mem -p report -i mem.data --stdio -s weight -x ,"),
              ElementsAre("75.00%,1,30,0x0000000000001000", "25.00%,1,10,0x0000000000002000"));
  EXPECT_EQ(run("perfsift mem report -i mem.data"), run("perfsift report --mem-mode -n -i mem.data"));
  EXPECT_THAT(refusal("perfsift mem -t lode report"), HasSubstr("did you mean load"));
}

TEST_F(AsInPerf, DiffComparesEachFurtherFileWithTheFirst) {
  for (const auto& [name, samples] : {std::pair{"a", 400U}, {"b", 900U}, {"c", 410U}}) {
    recording = RecordingWriter();
    recording.comm({1}, "app");
    for (uint64_t index = 0; index < samples; ++index) recording.sample({2 + index}, {.period = 1000});
    write(name, recording.as_file());
  }
  const std::string diff = "perfsift diff -s comm ";
  EXPECT_EQ(run(diff + "a b c"), run(diff + "a b") + "\n" + run(diff + "a c"));
  EXPECT_EQ(attempt(diff + "a b c --fail-above 30").status, 1);
  EXPECT_EQ(attempt(diff + "b a c --fail-above 30").status, 0);
}

}  // namespace
}  // namespace perfsift
