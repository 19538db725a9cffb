#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "support/scripted.h"

namespace perfsift {
namespace {

namespace field = perfdata::field;
namespace marker = perfdata::marker;
using perfdata::CpuMode;
using perfdata::RecordType;
using test::RecordingWriter;
using testing::ElementsAre;
using testing::HasSubstr;
using Reading = test::Scripted;

// Writes the buffers of several CPUs in turns, as perf does, and returns each sample's line in time order.
std::vector<std::string> write_rounds(RecordingWriter& recording, unsigned seed, bool marks_rounds) {
  std::mt19937 random(seed);
  std::vector<std::vector<std::pair<uint64_t, uint64_t>>> buffers(1 + random() % 9);
  std::vector<std::string> lines;
  uint64_t time = 0;
  const auto sample_for_a_while = [&] {
    for (size_t count = random() % 2500; count > 0; --count) {
      buffers[random() % buffers.size()].emplace_back(time += 1 + random() % 3, lines.size() + 1);
      lines.push_back(std::to_string(lines.size() + 1));
    }
  };
  for (int round = 0; round < 8; ++round) {
    for (uint32_t cpu = 0; cpu < buffers.size(); ++cpu) {
      if (round < 7) sample_for_a_while();
      for (const auto& [when, number] : std::exchange(buffers[cpu], {}))
        recording.sample({.time = when, .cpu = cpu}, {.period = number});
    }
    if (marks_rounds) recording.end_round();
  }
  return lines;
}

TEST_F(Reading, SamplesComeInTimeOrderFromAnyContainer) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    recording = RecordingWriter({{}}, seed % 2 == 0 ? std::endian::little : std::endian::big);
    const Lines expected = write_rounds(recording, seed, seed % 4 != 3);
    if (seed >= 4) recording.compress(seed < 6 ? RecordType::Compressed : RecordType::Compressed2, 777);
    write("pipe.data", recording.as_pipe());
    // Compared as one value, since a list of the differences would be too long.
    EXPECT_TRUE(script(fmt::format("-F period -j{}", 1 + seed)) == expected) << seed;
    EXPECT_TRUE(rows("cat pipe.data | perfsift script -i - -F period") == expected) << seed;
  }
}

TEST_F(Reading, EqualTimesKeepTheOrderOfTheFile) {
  recording.comm({5}, "first");
  recording.sample({5}, {.period = 1});
  recording.comm({5}, "second");
  recording.sample({5}, {.period = 2});
  recording.sample({4}, {.period = 3});
  EXPECT_THAT(script("-F comm,period"), ElementsAre(":1 3", "first 1", "second 2"));
}

TEST_F(Reading, ARecordThatComesTooLateIsKept) {
  for (const uint64_t time : {10, 20, 30}) {
    recording.sample({time}, {.period = time});
    recording.end_round();
  }
  recording.sample({5}, {.period = 5});
  EXPECT_THAT(script("-F period"), ElementsAre("10", "20", "5", "30"));
}

TEST_F(Reading, WhatANewerPerfAddsIsSkipped) {
  recording = RecordingWriter({RecordingWriter::Event{.attr_size = 400}});
  recording.record(RecordType{45}, "an unknown kernel record");
  recording.record(RecordType{99}, "odd size");
  recording.record(RecordType::Auxtrace, recording.pack(uint64_t{3 << 20}));
  recording.raw(std::string(3 << 20, '\x09'));
  recording.sample({1}, {.ip = 0xabc, .period = 7});
  EXPECT_THAT(script("-F event,period,ip"), ElementsAre("7 cycles: abc"));
  write("pipe.data", recording.as_pipe());
  const test::Outcome piped = attempt("cat pipe.data | perfsift script -i - -F period");
  EXPECT_EQ(piped.out, "         7 \n");
  EXPECT_EQ(piped.err,
            "perfsift: standard input: 3145728 bytes of hardware trace were skipped; perf inject --itrace "
            "turns them into samples\n");
}

TEST_F(Reading, ACompressedSizeLargerThanItsRecordIsDistrusted) {
  recording.sample({1}, {.period = 7});
  recording.compress(RecordType::Compressed, 1000);
  const std::string pipe = recording.as_pipe();
  const std::string stream = pipe.substr(pipe.find("\x28\xb5\x2f\xfd"));
  recording = {};
  recording.record(RecordType::Compressed2, recording.pack(uint64_t{1} << 40) + stream);
  EXPECT_THAT(script("-F period"), ElementsAre("7"));
}

TEST_F(Reading, FieldsAfterBranchCountersAndSimdRegistersAreFound) {
  constexpr uint64_t hardware_index_and_counters = 1 << 17 | 1 << 19;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    recording = RecordingWriter(
        {RecordingWriter::Event{.more_fields = field::branch_stack | field::regs_user | field::weight_struct,
                                .branch_sample_type = hardware_index_and_counters,
                                .user_registers = 0b11}},
        order);
    const uint64_t mispredicted = order == std::endian::little ? 1 : uint64_t{1} << 63;
    recording.sample(
        {1}, {.after_chain = {1, 9, 0x10, 0x20, mispredicted, 77,  // a branch and its counter
                              2 | 4, 5, 6, 1, 2, 1, 1, 0, 0, 0,    // registers, a vector and a predicate
                              uint64_t{3} << 32 | 250}});
    EXPECT_THAT(script("-F weight,ins_lat,brstack"), ElementsAre("250 3 0x10/0x20/M/-/-/0//-"));
  }
}

TEST_F(Reading, EachMemberOfASampledGroupGetsItsCountersIncrease) {
  constexpr uint64_t group_with_ids = 4 | 8;
  recording = RecordingWriter(
      {{.name = "leader", .more_fields = field::read, .read_format = group_with_ids}, {.name = "member"}});
  for (const auto& [time, leader, member] : {std::array<uint64_t, 3>{1, 100, 7}, {2, 250, 7}, {3, 260, 19}})
    recording.sample(
        {time}, {.period = 999,
                 .before_chain = {2, leader, RecordingWriter::id_of(0), member, RecordingWriter::id_of(1)}});
  EXPECT_THAT(script("-F event,period"),
              ElementsAre("100 leader:", "7 member:", "150 leader:", "10 leader:", "12 member:"));
}

TEST_F(Reading, DeferredUserFramesJoinTheirSamplesHoweverLate) {
  recording = RecordingWriter({RecordingWriter::Event{.has_call_chains = true, .defers_call_chains = true}});
  const auto in_kernel = [](uint64_t ip, uint64_t cookie) {
    return RecordingWriter::Sample{
        .ip = ip, .chain = {marker::kernel, ip, marker::user_deferred, cookie}, .mode = CpuMode::Kernel};
  };
  recording.sample({1}, in_kernel(0xa1, 42));
  recording.sample({2}, in_kernel(0xa2, 42));
  recording.sample({3, 2}, in_kernel(0xb1, 42));  // another thread, whose frames never come
  for (uint64_t time = 10; time < 100'000; ++time) {
    recording.sample({time, 3}, {.ip = 1, .chain = {marker::user, 1}});
    if (time % 1000 == 0) recording.end_round();
  }
  recording.deferred_chain({100'000}, 42, {0xc1, 0xc2});
  EXPECT_THAT(script("-F ip --tid 1,2"), ElementsAre("a1", "c1", "c2", "a2", "c1", "c2", "b1"));
}

TEST_F(Reading, NoEventIsHiddenAndSharesGoByPeriod) {
  recording =
      RecordingWriter({RecordingWriter::Event{.name = "cpu_atom/cycles/"}, {.name = "cpu_core/cycles/"}});
  recording.sample({1}, {.ip = 1, .period = 90});
  for (int i = 0; i < 10; ++i) recording.sample({2}, {.ip = 2});
  recording.sample({3}, {.ip = 3, .event = 1});
  write("perf.data", recording.as_file());
  EXPECT_THAT(rows("perfsift report -n -s sym"),
              ElementsAre("90.00% 1 [.] 0x0000000000000001", "10.00% 10 [.] 0x0000000000000002",
                          "100.00% 1 [.] 0x0000000000000003"));
}

TEST_F(Reading, LostSamplesAreReported) {
  recording.sample({1}, {});
  recording.lose({2}, 3);
  write("perf.data", recording.as_file());
  const test::Outcome outcome = attempt("perfsift report");
  EXPECT_THAT(outcome.out, HasSubstr("# Total Lost Samples: 3\n"));
  EXPECT_THAT(outcome.err, HasSubstr("perf.data: 75.0% of the samples (3) were lost"));
}

TEST_F(Reading, APipeIsPrintedWhileItIsStillOpen) {
  for (const uint64_t time : {1, 2, 3}) {
    recording.sample({time}, {.period = time});
    recording.end_round();
  }
  write("pipe.data", recording.as_pipe());
  // The writer closes only once the reader has seen a line.
  EXPECT_THAT(rows("mkfifo seen; { cat pipe.data; timeout 60 cat seen; } | perfsift script -i - -F period | "
                   "{ read -r line; echo $line; : >seen; cat; }"),
              ElementsAre("1", "2", "3"));
}

class WhatPerfRecords : public test::Scripted, public testing::WithParamInterface<const char*> {};

TEST_P(WhatPerfRecords, HasTheSamplesThatPerfScriptPrints) {
  REQUIRE_PERF();
  run("gcc -O1 -g -fno-omit-frame-pointer $PROGRAMS/spin.c -o spin");
  if (attempt(
          fmt::format("$PERF record -q -N --no-bpf-event -F 10000 {} -- sh -c './spin 15 & ./spin 15; wait'",
                      GetParam()))
          .status != 0)
    GTEST_SKIP() << "this perf cannot record that";
  const std::string arguments = " script -i perf.data -G --ns -F comm,pid,tid,time,period,event,ip";
  const Lines expected = rows("$PERF" + arguments + " | sort");
  ASSERT_GT(expected.size(), 20);
  EXPECT_EQ(rows("perfsift" + arguments + " --addr=runtime | sort"), expected);
}

INSTANTIATE_TEST_SUITE_P(, WhatPerfRecords,
                         testing::Values("-e cpu-clock:u", "-e cpu-clock:u -z --call-graph dwarf",
                                         "-e cpu-clock:u --threads", "-e cpu-clock:u --threads -z",
                                         "-e cpu-clock:u,page-faults:u",
                                         "-e '{cpu-clock:u,task-clock:u}' --sample-cpu"));

TEST_F(Reading, TracepointFieldsAreThoseThatPerfPrints) {
  REQUIRE_PERF();
  if (attempt("$PERF record -q -N --no-bpf-event -e sched:sched_switch -e sched:sched_process_exec -e "
              "syscalls:sys_enter_openat -o - sleep 0.01 >pipe.data")
          .status != 0)
    GTEST_SKIP() << "perf cannot record tracepoints here";
  const Lines expected =
      rows("cat pipe.data | $PERF script -i - -F comm,tid,event,trace | grep -v sys_enter");
  ASSERT_THAT(expected, testing::Contains(HasSubstr("prev_comm=sleep")));
  EXPECT_EQ(rows("perfsift script -i pipe.data -F comm,tid,event,trace | grep -v sys_enter"), expected);
  EXPECT_THAT(rows("perfsift report -i pipe.data -F prev_comm,sched_process_exec.filename"),
              testing::IsSupersetOf({testing::Matcher<std::string>("sleep N/A"),
                                     testing::Matcher<std::string>(testing::EndsWith("/sleep"))}));
  EXPECT_THAT(rows("perfsift report -i pipe.data -F sched:sched_switch.prev_state"), testing::Contains("S"));
  EXPECT_THAT(rows("perfsift report -i pipe.data -s prev_state --format json -o base.json && perfsift diff "
                   "base.json pipe.data -s prev_state -e sched:sched_switch"),
              testing::Contains(testing::EndsWith(" S")));
  EXPECT_THAT(run("perfsift report -i pipe.data"),
              testing::AllOf(HasSubstr("Trace output"), HasSubstr("dfd: 0xffffff9c")));
}

}  // namespace
}  // namespace perfsift
