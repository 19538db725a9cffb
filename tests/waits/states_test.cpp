// Made-up schedules, whose times are known to the nanosecond.
#include <random>

#include "schedule.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;

class States : public Schedule {
 public:
  // For 100 ms, with a helper that holds it up.
  void write_two_threads() {
    exec(0, 10, "app");
    fork(2, 11, 10, "helper");
    sample(10, 10, "parse start");
    switch_out(10, 10, asleep, "pipe_read", 11);
    sample(20, 11, "pack start");
    switch_out(25, 11, uninterruptible, "io_schedule submit_bio_wait");
    wake(55, 0, 11, hard_interrupt);
    switch_in(56, 11);
    sample(60, 11, "flush start");
    wake(60, 11, 10);
    switch_out(64, 11, preempted, "flush", 10);
    switch_out(70, 10, asleep, "do_nanosleep", 11);
    exit(71, 11, 10);
    switch_out(71, 11, dead);
    wake(90, 0, 10, hard_interrupt, "hrtimer_wakeup");
    switch_in(90, 10);
    exit(100, 10);
  }
};

TEST_F(States, AreTheSameFromSwitchRecordsAndFromTracepointsInEitherByteOrder) {
  for (const auto& [style, order] : {std::pair{Style::Threads, std::endian::little},
                                     {Style::Cpus, std::endian::little},
                                     {Style::Threads, std::endian::big}}) {
    start(style, order);
    write_two_threads();
    EXPECT_EQ(times("--wall --strict -s comm,state,wait,waker"),
              (Times{{"app running - -", 26},
                     {"app runnable - -", 4},
                     {"app sleeping pipe 11:helper", 50},
                     {"app sleeping timer [timer]", 20},
                     {"helper running - -", 24},
                     {"helper runnable - -", 15},
                     {"helper disk disk [interrupt]", 30}}));
  }
}

TEST_F(States, SwitchRecordsAloneGiveTimesAndNoStacks) {
  start(Style::Unprivileged);
  write_two_threads();
  EXPECT_EQ(times("--off-cpu -s comm,state,sym"), (Times{{"app sleeping [no stack]", 74},
                                                         {"helper runnable [no stack]", 14},
                                                         {"helper sleeping [no stack]", 31}}));
  for (const char* needy : {"--critical-path", "--wall -s waker", "--wall -s symbol_daddr"})
    EXPECT_THAT(refusal("perfsift report" + saved() + needy), HasSubstr("perf record --switch-events"));
}

TEST_F(States, RunningTimeGoesToTheNextSampleAndAWaitToTheFunctionThatWaited) {
  write_two_threads();
  EXPECT_EQ(times("--wall -c helper -s state,sym"), (Times{{"running pack", 10},
                                                           {"running flush", 9},
                                                           {"running [no stack]", 5},
                                                           {"runnable [no stack]", 8},
                                                           {"runnable submit_bio_wait", 1},
                                                           {"runnable flush", 6},
                                                           {"disk submit_bio_wait", 30}}));
}

TEST_F(States, ASampleDoesNotSpeakForTimeLongBeforeIt) {
  exec(0, 10, "app");
  sample(500, 10, "late start");
  exit(500, 10);
  EXPECT_EQ(times("--wall -s sym"), (Times{{"late", 80}, {"[no stack]", 420}}));
}

TEST_F(States, WaitsAreCutToTheChosenTimeAndItsSteps) {
  write_two_threads();
  const Times inside = {{"sleeping", 20}, {"runnable", 4}, {"running", 6}};
  EXPECT_EQ(times("--wall -c app -s state --time 1.04,1.07"), inside);
  EXPECT_EQ(times("--wall -c app -s state --time '+0.04,+0.06 +0.05,+0.07'"), inside);
  EXPECT_EQ(times("--off-cpu --where wait=pipe -s time --time-quantum 25ms"),
            (Times{{"1.000000", 15}, {"1.025000", 25}, {"1.050000", 10}}));
  EXPECT_EQ(times("--wall -c app --where state=running -s time --time-quantum 25ms"),
            (Times{{"1.000000", 10}, {"1.025000", 0}, {"1.050000", 6}, {"1.075000", 10}}));
}

TEST_F(States, AnInterruptIsNoWakerUnlessItDeliversWhatTheThreadSent) {
  exec(0, 10, "app");
  fork(0, 11, 10, "peer");
  double time = 0;
  const auto wait = [&](double length, uint8_t flags, std::string_view stack) {
    switch_out(time, 10, asleep, "sk_wait_data", 11);
    wake(time += length, 11, 10, flags, stack);
    switch_out(time, 11, preempted, "", 10);
  };
  wait(1, hard_interrupt, "nvme_irq");
  wait(2, soft_interrupt, "process_backlog irq_exit_rcu __dev_queue_xmit");
  wait(4, soft_interrupt, "process_backlog __local_bh_enable_ip __dev_queue_xmit");
  wait(8, soft_interrupt, "call_timer_fn");
  EXPECT_EQ(times("--off-cpu --where wait=socket -s waker"),
            (Times{{"[interrupt]", 3}, {"11:peer", 4}, {"[timer]", 8}}));
}

TEST_F(States, AWakeUpMayComeJustBeforeTheSwitch) {
  exec(0, 10, "app");
  wake(1, 11, 10);
  switch_out(1.001, 10, asleep, "pipe_read");
  switch_in(3.001, 10);
  wake(4, 11, 10);
  switch_out(4.001, 10, asleep, "do_nanosleep");
  switch_in(9.001, 10);
  EXPECT_EQ(times("--off-cpu -s state"), (Times{{"runnable", 2}, {"sleeping", 5}}));
}

TEST_F(States, WakeUpsAreFollowedInAPidNamespace) {
  namespace_shift = 1;  // so that each id of the kernel's is another thread's here
  write_two_threads();
  EXPECT_EQ(times("--off-cpu --where state!=runnable -s comm,waker"),
            (Times{{"app 11:helper", 50}, {"app [timer]", 20}, {"helper [interrupt]", 30}}));
}

TEST_F(States, TheKindOfAWaitIsThatOfItsInnermostKnownFunction) {
  const std::map<std::string, std::string> stacks = {
      {"lock", "rwsem_down_read_slowpath pipe_read"},
      {"poll", "schedule_hrtimeout_range do_poll.constprop.0"},
      {"child", "wait_for_completion_state kernel_clone"},
      {"page fault", "io_schedule folio_wait_bit handle_mm_fault"},
      {"unknown", "do_wait_for_common"}};
  exec(0, 10, "app");
  Times expected;
  for (double time = 0; const auto& [kind, stack] : stacks) {
    switch_out(time, 10, uninterruptible, stack);
    switch_in(time += 1, 10);
    expected[kind + (kind == "page fault" || kind == "unknown" ? " disk" : " sleeping")] = 1;
  }
  EXPECT_EQ(times("--off-cpu -s wait,state"), expected);
}

TEST_F(States, TheFutexTracepointGivesALocksAddress) {
  exec(0, 10, "app");
  futex(1, 10, 0x1000);
  switch_out(1, 10, asleep, "futex_wait");
  switch_in(4, 10);
  switch_out(5, 10, asleep, "pipe_read");
  switch_in(7, 10);
  EXPECT_EQ(times("--off-cpu -s wait,addr"),
            (Times{{"lock 0x0000000000001000", 3}, {"pipe 0x0000000000000000", 2}}));
}

TEST_F(States, TimeThatLostRecordsLeaveInDoubtIsUnknownAndSaid) {
  exec(0, 10, "app");
  fork(0, 11, 10, "elsewhere");
  cpu = 1;
  switch_in(0, 11);
  cpu = 0;
  switch_out(10, 10, asleep, "pipe_read");
  wake(20, 0, 99);
  lose(50);
  switch_in(60, 10);
  switch_in(70, 10);
  exit(100, 10);
  EXPECT_EQ(
      times("--wall -s comm,state"),
      (Times{{"app running", 40}, {"app sleeping", 10}, {"app unknown", 50}, {"elsewhere running", 100}}));
  const Outcome outcome = attempt("perfsift report --strict --wall" + saved());
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("25.00% of the threads' time has the state unknown"));
}

TEST_F(States, SwitchTracepointsOfSomeThreadsOnlyAreRefused) {
  start(Style::Cpus);
  for (int time = 0; time < 10; ++time) switch_out(time, 10, asleep, "pipe_read", 77);
  EXPECT_THAT(refusal("perfsift report --off-cpu" + saved()), HasSubstr("perf record --switch-events"));
}

TEST_F(States, LatencyDividesBySoManyAsRan) {
  exec(0, 10, "app");
  sample(10, 10, "serial");
  fork(10, 11, 10, "helper");
  switch_in(10, 11);
  sample(20, 10, "parallel");
  sample(20, 11, "parallel");
  exit(21, 11);
  sample(30, 10, "serial");
  EXPECT_EQ(times("--latency -s sym,parallelism"), (Times{{"serial 1", 20}, {"parallel 2", 10}}));
}

// Threads take turns on two CPUs, sleep, and wake each other at random.
TEST_F(States, AddUpToEachLifeAndThePathToTheElapsedTimeInAnySchedule) {
  for (const auto& [seed, style] : {std::pair{1U, Style::Threads}, {2U, Style::Cpus}}) {
    start(style);
    std::mt19937 random(seed);
    constexpr size_t first = 10;
    std::vector<std::string> states = {"running", "runnable", "runnable", "runnable", "runnable"};
    std::array<int32_t, 2> running = {first, 0};
    const auto pick = [&](std::string_view state) {
      const size_t index = random() % states.size();
      return states[index] == state ? static_cast<int32_t>(first + index) : 0;
    };
    const auto state_of = [&](int32_t tid) -> std::string& {
      return states[static_cast<size_t>(tid) - first];
    };
    cpu = 0;
    exec(0, first, "t0");
    for (size_t index = 1; index < states.size(); ++index)
      fork(0, static_cast<int32_t>(first + index), first, fmt::format("t{}", index));

    Times expected;
    constexpr int end = 8000;
    for (int time = 1; time <= end; ++time) {
      for (size_t index = 0; index < states.size(); ++index)
        ++expected[fmt::format("t{} {}", index, states[index])];
      cpu = random() % 2;
      int32_t& current = running[cpu];
      if (const int32_t woken = pick("sleeping")) {
        wake(time, current, woken);
        state_of(woken) = "runnable";
      } else if (const int32_t next = pick("runnable"); current == 0 && next != 0) {
        switch_in(time, current = next);
        state_of(next) = "running";
      } else if (current != 0 && random() % 3 == 0) {
        sample(time, current, "work start");
      } else if (current != 0) {
        const bool sleeps = random() % 2 == 0;
        switch_out(time, current, sleeps ? asleep : preempted, "pipe_read", next);
        state_of(current) = sleeps ? "sleeping" : "runnable";
        if (next != 0) state_of(next) = "running";
        current = next;
      }
      if (time % 500 == 0) recording.end_round();
    }
    wake(end, 0, 99);
    recording.end_round();
    EXPECT_EQ(times("--wall --strict -s comm,state"), expected);
    EXPECT_EQ(times("--critical-path -s socket"), (Times{{"-01", end}}));
    const std::string report = "perfsift report --critical-path -n -s tid,state,waker,sym" + saved();
    EXPECT_EQ(run(report + "-j1"), run(report + "-j4"));
  }
}

}  // namespace
}  // namespace perfsift::test
