// What a recording says about its events, and about the samples that it lacks.

#include <fmt/format.h>

#include "perfdata/event_name.h"
#include "perfdata/reader.h"
#include "support/scripted.h"

namespace perfsift {
namespace {

using perfdata::EventId;
using perfdata::EventType;
using perfdata::RecordType;
using test::RecordingWriter;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Facts : public test::Scripted {
 public:
  static constexpr uint64_t millisecond = 1'000'000;

  // Reads the file to its end.
  std::unique_ptr<perfdata::Reader> read_all(const std::string& name) const {
    auto reader = std::make_unique<perfdata::Reader>(path(name));
    for (perfdata::Batch batch; reader->next(batch);) {
    }
    return reader;
  }
  std::unique_ptr<perfdata::Reader> read_bytes(const std::string& bytes) const {
    write("made.data", bytes);
    return read_all("made.data");
  }

  // Overwrites part of the attributes of a pipe's first event.
  template <class Value>
  std::string with_attribute(std::string pipe, size_t offset, Value value) const {
    return pipe.replace(16 + 8 + offset, sizeof value, recording.pack(value));
  }

  void add_feature(uint64_t feature, const std::string& contents) {
    recording.record(RecordType::Feature, recording.pack(feature) + contents);
  }
  std::string counted_string(std::string text) const {
    return recording.pack(uint32_t{16}) + text.append(16 - text.size(), '\0');
  }
  void throttle(RecordType type, uint64_t time, uint64_t stream = 1) {
    recording.record(type, recording.pack(time, RecordingWriter::id_of(0), stream) + std::string(32, '\0'));
  }
};

TEST(CanonicalName, IsTheSameWhereverPrecisionIsSpelt) {
  const auto canonical = [](const char* name, EventType type, uint64_t config = 0) {
    perfdata::Event event({}, std::endian::native);
    event.name = name;
    event.type = type;
    event.config = config;
    return perfdata::canonical_name(event);
  };
  for (const char* name : {"cycles", "cycles:ppp", "cpu/cycles/P", "cpu-cycles:P"})
    EXPECT_EQ(canonical(name, EventType::Hardware), "cycles");
  for (const char* name :
       {"cpu_core/cycles/", "cpu_core/cycles/P", "cpu_core/cycles:P/", "cpu_core/cycles:ppp/H",
        "cpu_core/cycles/:pp", "cpu_core/cycles,precise_ip=2,period=9/"})
    EXPECT_EQ(canonical(name, EventType::Hardware, uint64_t{4} << 32), "cpu_core/cycles/") << name;
  for (const char* name : {"l3_miss", "l3_miss:pp", "l3_miss:P:S", "l3_miss/period=9/P"})
    EXPECT_EQ(canonical(name, EventType::Raw), "l3_miss") << name;
  EXPECT_EQ(canonical("cpu/mem-loads,ldlat=30/P", EventType::Raw), "cpu/mem-loads,ldlat=30/");
  EXPECT_EQ(canonical("ibs_op/period=9/p", EventType{11}), "ibs_op//");
  EXPECT_EQ(canonical("probe:keep", EventType::Tracepoint), "probe:keep");
  EXPECT_EQ(canonical("probe:keep:S", EventType::Tracepoint), "probe:keep");
}

TEST_F(Facts, BranchCountersBelongToTheGroupAndExtendedTypesHaveNames) {
  constexpr uint64_t fields = perfdata::field::branch_stack | perfdata::field::weight;
  constexpr uint64_t data_fault = 15 << 20 | 1 << 26;
  recording = RecordingWriter({{.name = "leader", .more_fields = fields},
                               {.name = "member", .more_fields = fields, .branch_sample_type = 1 << 19},
                               {.name = "alone", .more_fields = fields}});
  add_feature(17, recording.pack(1U) + counted_string("{anon_group}") + recording.pack(0U, 2U));
  recording.sample({1}, {.after_chain = {1, 0x10, 0x20, data_fault, 3, 777}});
  recording.sample({2}, {.event = 2, .after_chain = {1, 0x10, 0x20, 0, 888}});
  write("perf.data", recording.as_pipe());
  EXPECT_THAT(rows("perfsift script -F weight,brstack"),
              ElementsAre("777 0x10/0x20/-/-/-/0/FAULT_DATA/-", "888 0x10/0x20/-/-/-/0//-"));
}

TEST_F(Facts, CpusHaveSockets) {
  add_feature(7, recording.pack(3U, 2U));
  add_feature(13, recording.pack(1U) + counted_string("0-1") + recording.pack(0U, 0, 0, 0, 1, -1, -1));
  EXPECT_THAT(read_bytes(recording.as_pipe())->header().topology.sockets, ElementsAre(0, 1, -1));
}

TEST_F(Facts, AStatRecordingSaysWhatItIs) {
  REQUIRE_PERF();
  run("$PERF stat record -e task-clock:u -o file.data true 2>/dev/null");
  EXPECT_THAT(refusal("perfsift report -i file.data"), HasSubstr("file.data: it is from perf stat record"));
  recording.record(RecordType::StatConfig, recording.pack(uint64_t{0}));
  write("pipe.data", recording.as_pipe());
  EXPECT_THAT(refusal("perfsift script -i - <pipe.data"), HasSubstr("read it with perf stat report"));
}

// Ten samples in the first millisecond of each tick of four, and then a pause.
TEST_F(Facts, ThrottlingIsCountedWithTheSamplesThatItCost) {
  constexpr uint64_t ticks = 50;
  uint64_t time = millisecond;
  for (uint64_t tick = 0; tick < ticks; ++tick) {
    for (int sample = 0; sample < 10; ++sample) recording.sample({time += millisecond / 10}, {});
    throttle(RecordType::Throttle, time);
    // Once, the task sleeps while it is throttled.
    throttle(RecordType::Unthrottle, time += (tick == 7 ? 5000 : 3) * millisecond);
  }
  const std::string hardware = recording.as_pipe();
  const std::string timer = with_attribute(with_attribute(hardware, 0, 1U), 16, millisecond / 10);
  const std::string by_frequency =
      with_attribute(with_attribute(hardware, 16, uint64_t{10'000}), 40, uint64_t{1 << 18 | 1 << 10});
  for (const std::string& pipe : {hardware, timer, by_frequency}) {
    const perfdata::Throttling throttling = read_bytes(pipe)->statistics().events[0].throttling;
    EXPECT_EQ(throttling.count, ticks);
    EXPECT_EQ(throttling.nanoseconds, ticks * 3 * millisecond);
    EXPECT_EQ(throttling.missed_samples, ticks * 30);
  }
}

TEST_F(Facts, EachCpuIsThrottledByItself) {
  throttle(RecordType::Throttle, 1 * millisecond, 1);
  throttle(RecordType::Throttle, 2 * millisecond, 2);
  throttle(RecordType::Unthrottle, 4 * millisecond, 1);
  throttle(RecordType::Unthrottle, 4 * millisecond, 2);
  EXPECT_EQ(read_bytes(recording.as_pipe())->statistics().events[0].throttling.nanoseconds, 5 * millisecond);
}

TEST(LostSamples, AddUpOverTheEvents) {
  perfdata::Statistics statistics{.events = {{.samples = 100, .lost = 4}, {}, {.samples = 200}},
                                  .lost_in_buffers = 14,
                                  .lost_by_events = 4};
  const auto each = [&] {
    return std::array{statistics.lost_samples(EventId(0)), statistics.lost_samples(EventId(1)),
                      statistics.lost_samples(EventId(2))};
  };
  EXPECT_THAT(each(), ElementsAre(7, 0, 7));
  statistics.lost_in_buffers = 4;
  EXPECT_THAT(each(), ElementsAre(4, 0, 0));
}

TEST_F(Facts, APipeThatEndsWithinARoundIsCut) {
  for (const bool is_compressed : {false, true}) {
    recording = {};
    recording.sample({1}, {});
    if (is_compressed) recording.compress(RecordType::Compressed2, 1000);
    EXPECT_THAT(read_bytes(recording.as_pipe())->damage(), IsEmpty()) << "old perfs write no rounds";
    recording.record(RecordType::FinishedInit, "");
    EXPECT_THAT(read_bytes(recording.as_pipe())->damage(), ElementsAre(HasSubstr("cut short")));
    recording.end_round();
    recording.lose({2}, 1);
    EXPECT_THAT(read_bytes(recording.as_pipe())->damage(), IsEmpty());
    recording.sample({3}, {});
    EXPECT_THAT(read_bytes(recording.as_pipe())->damage(), ElementsAre(HasSubstr("cut short")));
    EXPECT_THAT(read_bytes(recording.as_file())->damage(), IsEmpty());
  }
}

TEST_F(Facts, WhatPerfWritesToAPipeIsWhole) {
  REQUIRE_PERF();
  run("gcc -O1 $PROGRAMS/spin.c -o spin");
  for (const char* filter : {"cat", "$PERF inject -b", "$PERF inject"}) {
    run(fmt::format(
        "$PERF record -q -N --no-bpf-event -e cpu-clock:u -F 10000 -m 2 -o - ./spin 10 | {} >pipe.data",
        filter));
    EXPECT_THAT(read_all("pipe.data")->damage(), IsEmpty()) << filter;
  }
  recording.record(RecordType::FinishedInit, "");
  recording.record(RecordType::Mmap2, std::string(64, '\0') + "/jitted-1-2.so" + std::string(34, '\0'));
  recording.sample({1}, {});
  EXPECT_THAT(read_bytes(recording.as_pipe())->damage(), IsEmpty()) << "perf inject --jit writes no rounds";
}

TEST_F(Facts, AFolderNeedsAllItsFiles) {
  REQUIRE_PERF();
  run("gcc -O1 $PROGRAMS/spin.c -o spin");
  if (attempt("$PERF record -q -N --no-bpf-event --threads -e cpu-clock:u -o whole ./spin 10").status != 0)
    GTEST_SKIP() << "perf lacks --threads";
  EXPECT_THAT(read_all("whole")->damage(), IsEmpty());
  EXPECT_EQ(read_all("whole/data")->statistics().events[0].samples,
            read_all("whole")->statistics().events[0].samples);
  for (const auto& [harm, told] : {std::pair{"rm data.0", "missing, starting with data.0"},
                                   {"rm $(ls -v data.* | tail -1)", "missing"},
                                   {"rm data.*", "missing"},
                                   {"truncate -s -3 $(ls -S data.* | head -1)", "incomplete"}}) {
    run(fmt::format("rm -rf harmed; cp -r whole harmed; cd harmed; {}", harm));
    EXPECT_THAT(read_all("harmed")->damage(), ElementsAre(HasSubstr(told))) << harm;
  }
}

TEST_F(Facts, OtherPeoplesRecordingsAreWhole) {
  REQUIRE_SHARED();
  for (const std::string& name :
       test::lines_of(run("ls $SHARED/recordings/public*/pipe-*.zst | grep -v trailing"))) {
    run("zstd -qdf " + name + " -o pipe.data");
    EXPECT_THAT(read_all("pipe.data")->damage(), IsEmpty()) << name;
  }
}

}  // namespace
}  // namespace perfsift
