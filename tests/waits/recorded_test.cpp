// Real recordings: of programs that measure their own waits, and of others with what perf makes of them.
#include <sstream>

#include "perfdata/sample.h"
#include "schedule.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;
using Times = Schedule::Times;

// Sums lines of a name and a number.
Times sums_in(const std::string& text, double unit) {
  Times sums;
  std::istringstream lines(text);
  std::string name;
  for (double amount = 0; lines >> name >> amount;) sums[name] += amount / unit;
  return sums;
}

class RecordedWaits : public Scripted {
 public:
  bool can_trace() const {
    return attempt("$PERF record -q -B -N --no-bpf-event -e sched:sched_switch -o /dev/null true").status ==
           0;
  }

  void play(const std::string& scene) const {
    run("[ -e waits ] || cc -O1 -g -fno-optimize-sibling-calls -pthread $PROGRAMS/waits.c -o waits; "
        "PATH=$(dirname $(command -v $PERF)):$PATH perfsift record --wall -q -N --no-bpf-event -m 4M "
        "./waits " +
        scene);
  }

  // A busy machine blurs times, so those are judged on stored recordings. Returns the milliseconds that the
  // program measured.
  Times replay(const std::string& scene) const {
    return sums_in(run(fmt::format("tar --zstd -xf $FIXTURES/waits/scenes.tar.zst && install -D waits "
                                   "opt/waits/waits && cp {0}.data perf.data && cat {0}.txt",
                                   scene)),
                   1e6);
  }

  Times report(const std::string& arguments) const { return times_in(*this, "perfsift report " + arguments); }

  void expect_own_times(const Times& measured, const std::string& measure) const {
    ASSERT_FALSE(measured.empty());
    std::string names;
    for (const auto& [name, time] : measured) names += (names.empty() ? "" : "|") + name;
    Times reported = report(fmt::format("{} --symfs . -s parent -p '^({})$'", measure, names));
    for (const auto& [name, time] : measured) EXPECT_NEAR(reported[name], time, 0.01 * time + 0.1) << name;
  }
};

#define REQUIRE_TRACEPOINTS() \
  if (!can_trace()) GTEST_SKIP() << "perf cannot record tracepoints here"

TEST_F(RecordedWaits, LastAsLongAsTheProgramMeasured) {
  for (const std::string scene : {"convoy", "pipe", "socket"}) expect_own_times(replay(scene), "--off-cpu");
}

TEST_F(RecordedWaits, AConvoyHasItsLock) {
  REQUIRE_TRACEPOINTS();
  play("convoy");
  EXPECT_THAT(report("--off-cpu --focus wait_for_lock --where state=sleeping -s wait,symbol_daddr"),
              testing::Contains(testing::Key("lock convoy_lock+0x0")));
}

TEST_F(RecordedWaits, AReaderIsWokenByItsWriterAlsoThroughLoopback) {
  REQUIRE_TRACEPOINTS();
  for (const std::string scene : {"pipe", "socket"}) {
    play(scene);
    EXPECT_THAT(report("--off-cpu --focus wait_for_producer -s wait,waker"),
                testing::Contains(testing::Key(testing::MatchesRegex(scene + " [0-9]+:producer"))));
  }
}

TEST_F(RecordedWaits, AnnotateChargesAWaitToItsCall) {
  REQUIRE_TRACEPOINTS();
  play("sleeps");
  EXPECT_THAT(rows("perfsift annotate --off-cpu --where wait=timer --children sleeps"),
              testing::Contains(testing::ContainsRegex("^[0-9]+\\.[0-9]+ .*long_sleep$")));
}

TEST_F(RecordedWaits, TheCriticalPathHasTheStepsThatWereWaitedFor) {
  Times steps = replay("chain");
  steps["side_step"] = 0;
  expect_own_times(steps, "--critical-path");
}

TEST_F(RecordedWaits, LatencyIsPerfs) {
  run("tar --zstd -xf $FIXTURES/waits/scenes.tar.zst && mv phases.data perf.data");
  const std::string as_sums = " | awk 'NF { print $2, $1 + 0 }'";
  const Times theirs = sums_in(run("cat latency.txt" + as_sums), 1);
  Times ours = sums_in(run("perfsift report -q --latency -F overhead,parallelism" + as_sums), 1);
  ASSERT_FALSE(theirs.empty());
  for (const auto& [parallelism, percent] : theirs) EXPECT_NEAR(ours[parallelism], percent, 0.011);
}

TEST_F(RecordedWaits, RunningTimesAreThoseOfPerfSchedTimehist) {
  Times ours;
  run("zstd -qd $FIXTURES/sched/perf.data.zst -o perf.data");
  for (const auto& [thread, time] : report("--wall --where state=running -s tid"))
    ours[thread.substr(0, thread.find(':'))] = time;
  const Times theirs = sums_in(run("cat $FIXTURES/sched/run-times.txt"), 1);
  ASSERT_GT(theirs.size(), 10);
  for (const auto& [tid, time] : theirs) EXPECT_NEAR(ours[tid], time, 0.03) << tid;
}

TEST_F(RecordedWaits, OtherPeoplesRecordingsHaveTheirWaits) {
  REQUIRE_SHARED();
  for (const std::string name : {"zstd-dwarf-sched-5.18", "simpleperf-offcpu"}) {
    run("zstd -qdf $SHARED/recordings/public/" + name + ".data.zst -o perf.data");
    const Times states = report("--wall -s state");
    EXPECT_TRUE(states.contains("running") && states.contains("sleeping") && !states.contains("unknown"))
        << name;
  }
}

// A perf that refuses whatever has $DENIED in it, and otherwise says how it was called.
TEST_F(RecordedWaits, RecordAsksForTheMostThatIsAllowed) {
  write("perf", "#!/bin/sh\necho \"$*\" | grep -vE \"$DENIED\"\n");
  const auto record = [&](const std::string& denied, const std::string& arguments) {
    return attempt("chmod +x perf; DENIED='" + denied + "' PATH=$PWD:$PATH perfsift record " + arguments);
  };
  const Outcome all = record("none", "-o out --wall -F 99 -g ./app 'a b' --wall");
  EXPECT_THAT(all.out,
              testing::MatchesRegex(
                  "record --switch-events .*freq=99/ .*sched_waking.* -o out -g ./app a b --wall\n"));
  EXPECT_THAT(all.out, testing::Not(HasSubstr("dwarf")));
  EXPECT_THAT(all.err,
              testing::MatchesRegex("perfsift: perf record --switch-events .* ./app 'a b' --wall\n"));
  EXPECT_THAT(record("sched:|32M|8M", "--wall ./app").out,
              HasSubstr("context-switches/period=1/ -d --call-graph dwarf -m 2M ./app"));
  const Outcome least = record(":k| -m ", "--wall ./app");
  EXPECT_THAT(least.out, HasSubstr("freq=999/u --user-callchains --call-graph dwarf ./app"));
  EXPECT_THAT(least.err, HasSubstr("waits will have no stacks"));
  EXPECT_THAT(record("none", "--proc-map-timeout 900 --wall ./app").out,
              testing::HasSubstr("--switch-events"));
  EXPECT_EQ(record("none", "./app --wall").out, "record ./app --wall\n");
  EXPECT_EQ(record("none", "--wall -c 10 ./app").status, 2);
}

TEST_F(RecordedWaits, BothLayoutsOfOffCpuSamplesAreRead) {
  constexpr uint64_t millisecond = 1'000'000;
  for (const bool is_raw : {false, true}) {
    recording = RecordingWriter({{.name = "offcpu-time",
                                  .more_fields = is_raw ? perfdata::field::raw : 0,
                                  .has_call_chains = !is_raw,
                                  .type = 1,
                                  .config = 10}});
    recording.comm({1, 7}, "app");
    recording.mmap({1, 7}, 0x400000, 0x1000, 0, "/opt/app");
    recording.exit({2, 7});
    for (uint64_t second = 20; second < 24; ++second) {
      recording.comm({second * 1000 * millisecond, 8}, "other");
      recording.end_round();
    }
    for (const auto& [time, length] :
         {std::pair{30'000 * millisecond, 700 * millisecond}, {perfdata::appended_time, 100 * millisecond}}) {
      const std::string raw = recording.pack(52, 7, 7, length, uint64_t{2}, perfdata::marker::user,
                                             uint64_t{0x400010}, uint64_t{0}, 0);
      std::vector<uint64_t> words;
      for (size_t offset = 0; offset < raw.size(); offset += 8)
        words.push_back(load<uint64_t>(&bytes_of(raw)[offset], std::endian::little));
      if (is_raw) recording.sample({time, 0}, {.after_chain = words});
      if (!is_raw)
        recording.sample({time, 7},
                         {.ip = 0x400010, .period = length, .chain = {perfdata::marker::user, 0x400010}});
    }
    write("perf.data", recording.as_file());
    EXPECT_EQ(report("-s comm,dso"), (Times{{"app app", 800}}));
    EXPECT_EQ(report("--off-cpu -s comm,dso,state"), (Times{{"app app sleeping", 800}}));
    EXPECT_EQ(report("--off-cpu -s comm --time 29.9,"), (Times{{"app", 100}}));
    EXPECT_THAT(attempt("perfsift report --off-cpu --time 29.9,").err,
                HasSubstr("100.000 ms of waits were left out"));
  }
}

}  // namespace
}  // namespace perfsift::test
