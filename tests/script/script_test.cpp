#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/scripted.h"

namespace perfsift {
namespace {

namespace marker = perfdata::marker;
using nlohmann::json;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class Script : public test::Scripted {
 public:
  Script() {
    recording = test::RecordingWriter({{.has_call_chains = true}, {.name = "faults"}});
    recording.comm({1}, "test", true);
    recording.mmap({2}, 0x555000, 0x1000, 0x200, "/opt/test");
    recording.sample({12'000'034'567, 1, 1, 3},
                     {.ip = 0x5555f4, .period = 250, .chain = {marker::user, 0x5555f4, 0x777}});
    recording.sample({13'999'999'999, 1, 2, 0}, {.ip = 0x555010, .period = 12'345'678'901, .event = 1});
    write("perf.data", recording.as_file());
  }
};

TEST_F(Script, DefaultTextIsPerfsWithOffsetsIntoFiles) {
  EXPECT_EQ(run("perfsift script"),
            "test       1 [003]    12.000034:        250 cycles: \n"
            "\t             7f4 [unknown] (/opt/test)\n"
            "\t             777 [unknown] ([unknown])\n"
            "\n"
            "              :2       2 [000]    13.999999: 12345678901 faults:               210 [unknown] "
            "(/opt/test)\n");
}

TEST_F(Script, FieldsAreAListOrChangesToTheDefault) {
  EXPECT_THAT(rows("perfsift script -G -F time,pid,tid --ns"),
              ElementsAre("1/1 12.000034567:", "1/2 13.999999999:"));
  EXPECT_THAT(rows("perfsift script -G -F -comm,-tid,-cpu -F-time,-period,+misc --tid 1"),
              ElementsAre("U cycles: 7f4 [unknown] (/opt/test)"));
  EXPECT_THAT(rows("perfsift script -G -F hw:ip,dsoff --addr=runtime"),
              ElementsAre("5555f4 (/opt/test+0x7f4)", "555010 (/opt/test+0x210)"));
  EXPECT_THAT(rows("perfsift script -F ip --max-stack 1 --cpu 3"), ElementsAre("5555f4"));
  EXPECT_THAT(attempt("perfsift script -F symof").err,
              HasSubstr("unknown field 'symof'; did you mean symoff"));
  EXPECT_THAT(attempt("perfsift script -F +addr").err,
              HasSubstr("perf.data: the field 'addr' was not recorded; use perf record -d"));
}

TEST_F(Script, FiltersAreThoseOfReport) {
  EXPECT_THAT(rows("perfsift script -F period --comms test"), ElementsAre("250"));
  EXPECT_THAT(rows("perfsift script -F period --time 13,"), ElementsAre("12345678901"));
  EXPECT_THAT(rows("perfsift script -F period --dsos other"), ElementsAre());
  EXPECT_THAT(
      rows("perfsift script -i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo -G -F ip,sym --symbols audit"),
      testing::AllOf(testing::Not(testing::IsEmpty()), Each(HasSubstr(" audit"))));
}

TEST_F(Script, MapsAndTasksComeInTheirPlaceWithRunTimeAddresses) {
  EXPECT_THAT(
      rows("perfsift script -G -F pid,ip --show-mmap-events --show-task-events"),
      ElementsAre("1 PERF_RECORD_COMM exec: test:1/1",
                  "1 PERF_RECORD_MMAP 1/1: [0x555000(0x1000) @ 0x200]: x /opt/test", "1 5555f4", "1 555010"));
}

TEST_F(Script, JsonLinesHoldTheSameFields) {
  const std::vector<std::string> lines =
      test::lines_of(run("perfsift script --format jsonl --show-task-events"));
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(json::parse(lines[0])["exec"], true);
  EXPECT_EQ(
      json::parse(lines[1]),
      json::parse(R"({"comm":"test","pid":1,"tid":1,"cpu":3,"time":12000034567,"period":250,"event":"cycles",
      "ip":"0x7f4","sym":null,"dso":"/opt/test","stack":[{"ip":"0x7f4","sym":null,"dso":"/opt/test"},{"ip":"0x777","sym":null,"dso":null}]})"));
}

TEST_F(Script, APipedRecordingComesBeforePerfDataAndOtherInputStaysUnread) {
  test::RecordingWriter other;
  other.comm({1}, "piped");
  other.sample({2}, {.ip = 0x1234});
  write("other.data", other.as_file());
  EXPECT_THAT(rows("cat other.data | { until read -t 0; do :; done; perfsift script -F comm; }"),
              ElementsAre("piped"));
  EXPECT_THAT(rows("echo a list of things | { perfsift script -F comm -e cycles; cat; }"),
              ElementsAre("test", "a list of things"));
}

TEST_F(Script, EndsQuietlyWhenTheReaderGoes) {
  for (uint64_t time = 0; time < 50'000; ++time) recording.sample({20'000'000'000 + time}, {.event = 1});
  write("perf.data", recording.as_file());
  const test::Outcome outcome = attempt("perfsift script --header | head -1");
  EXPECT_EQ(std::tie(outcome.status, outcome.out, outcome.err), std::tuple(0, "# ========\n", ""));
}

// With a second thread, the first samples are rehearsed while the kernel lists its symbols.
TEST_F(Script, KernelSamplesReadTheSameAtAnyThreadCount) {
  REQUIRE_PERF();
  if (attempt("$PERF record -q -N --no-bpf-event -g -e cpu-clock -F 10000 -o perf.data sh -c 'find /usr "
              "-maxdepth 3 | sort "
              "| wc' && "
              "perfsift script -F misc | grep -c K")
          .status != 0)
    GTEST_SKIP() << "the kernel cannot be sampled here";
  const std::string alone = run("perfsift script -j1 2>&1");
  for (const char* jobs : {"2", "5"})
    EXPECT_TRUE(run(fmt::format("perfsift script -j{} 2>&1", jobs)) == alone) << jobs;
}

class ScriptLinks : public test::Scripted, public testing::WithParamInterface<const char*> {};

TEST_P(ScriptLinks, ElfAddressesSuitAddr2lineAndOffsetsSuitTheFile) {
  REQUIRE_PERF();
  run(fmt::format("gcc -O1 -g -fno-omit-frame-pointer -Wl,--build-id {} $PROGRAMS/spin.c -o spin",
                  GetParam()));
  record("-g ./spin 20");
  const std::string hot = "perfsift script -G --symbols hot -F ip";
  EXPECT_THAT(rows(hot + " --addr=elf | sort -u | addr2line -f -e spin | awk 'NR % 2'"),
              Each(testing::AnyOf("hot", "inl")));

  const uint64_t start =
      std::stoull(run(R"(objdump -dF spin | sed -n 's/.* <hot> (File Offset: \(.*\)):/\1/p')"), nullptr, 16);
  const Lines lines = rows(hot + ",sym,symoff,buildid | sort -u");
  ASSERT_FALSE(lines.empty());
  const std::string build_id(trim(run("readelf -n spin | sed -n 's/.*Build ID://p'")));
  for (const std::string& line : lines) {
    const uint64_t offset = std::stoull(line, nullptr, 16);
    EXPECT_EQ(line, fmt::format("{:x} hot+{:#x} {}", offset, offset - start, build_id));
  }
  EXPECT_THAT(
      rows("perfsift script -F ip,sym,srcline"),
      testing::AllOf(Contains(HasSubstr(" inl")), Contains("spin.c:8 (inlined)"), Contains("spin.c:12")));
}

INSTANTIATE_TEST_SUITE_P(, ScriptLinks,
                         testing::Values("-pie", "-no-pie", "-fuse-ld=lld -pie", "-fuse-ld=lld -no-pie"));

TEST_F(Script, ChangesReadAsPerfPrintsThem) {
  REQUIRE_PERF();
  record("--sample-cpu --switch-events sh -c 'sleep 0.01; true'");
  const std::string arguments =
      " script -F comm,tid,cpu,time --show-mmap-events --show-task-events --show-switch-events | grep -v "
      "0.000000: | grep RECORD";
  const Lines expected = rows("$PERF" + arguments);
  ASSERT_THAT(expected, Contains(HasSubstr("PERF_RECORD_FORK")));
  EXPECT_EQ(rows("perfsift" + arguments), expected);
}

TEST_F(Script, AnswersWhatPerf2boltAsks) {
  EXPECT_THAT(rows("perfsift script -F pid,event,ip"), Contains("1 faults: 555010"));
  EXPECT_THAT(run("perfsift script --show-mmap-events --no-itrace"), HasSubstr("/opt/test"));
  const test::Outcome accesses = attempt("perfsift script -F pid,event,addr,ip");
  EXPECT_EQ(std::tie(accesses.status, accesses.out), std::tuple(0, ""));
  EXPECT_THAT(accesses.err, HasSubstr("no sample has a data address"));
}

}  // namespace
}  // namespace perfsift
