#include "schedule.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;

class CriticalPath : public Schedule {
 public:
  // make runs `slow` beside `quick`, and then `link`. As in a recording of a command, the wake-ups that come
  // after a child's exit record are missing.
  void write_build() {
    exec(0, 10, "make");
    fork(1, 11, 10, "quick");
    fork(2, 12, 10, "slow");
    switch_out(3, 10, asleep, "do_wait", 11);
    switch_in(4, 12);
    exit(30, 11, 10);
    switch_in(31, 10);
    switch_out(32, 10, asleep, "do_wait");
    switch_out(40, 12, asleep, "do_nanosleep");
    switch_in(70, 12);
    exit(80, 12, 10);
    switch_in(81, 10);
    fork(82, 13, 10, "link");
    switch_out(83, 10, asleep, "do_wait", 13);
    exit(99, 13, 10);
    switch_in(99, 10);
    exit(100, 10);
  }
};

TEST_F(CriticalPath, FollowsForksAndExitsAndLeavesOutWhatRanBeside) {
  write_build();
  EXPECT_EQ(times("--critical-path -s comm,state"), (Times{{"make running", 4},
                                                           {"make runnable", 1},
                                                           {"slow runnable", 2},
                                                           {"slow running", 46},
                                                           {"slow sleeping", 30},
                                                           {"link runnable", 1},
                                                           {"link running", 16}}));
}

TEST_F(CriticalPath, EndsInTheChosenThreadAndTime) {
  write_build();
  EXPECT_EQ(times("--critical-path -s comm --time +0.01,+0.032"), (Times{{"quick", 20}, {"make", 2}}));
  EXPECT_EQ(times("--critical-path -s comm --time +0.05,+0.06"), (Times{{"slow", 10}}));
  EXPECT_EQ(times("--critical-path -s comm --tid 11"), (Times{{"quick", 29}}));
  EXPECT_THAT(refusal("perfsift report --critical-path --tid 77" + saved()), HasSubstr("no thread 77"));
  EXPECT_THAT(refusal("perfsift report --critical-path --tid 11,12" + saved()), HasSubstr("one thread"));
}

TEST_F(CriticalPath, DoesNotTakeAnExitForTheEndOfASleepOrOfALateTimeOut) {
  exec(0, 10, "app");
  fork(0, 11, 10, "child");
  fork(0, 12, 10, "child");
  switch_out(0, 10, asleep, "do_nanosleep", 11);
  exit(9, 11, 10);
  switch_in(10, 10);
  switch_out(10, 10, asleep, "do_sys_poll", 12);
  exit(20, 12, 10);
  switch_in(510, 10);
  exit(510, 10);
  EXPECT_EQ(times("--critical-path -s comm,wait"), (Times{{"app timer", 10}, {"app poll", 500}}));
}

TEST_F(CriticalPath, DoesNotTakeTheExitOfAnIdleChildForTheEndOfATimeOut) {
  exec(0, 10, "app");
  fork(0, 11, 10, "child");
  switch_out(0, 10, asleep, "do_sys_poll", 11);
  switch_out(1, 11, asleep, "do_nanosleep");
  switch_in(280, 11);
  exit(280, 11, 10);
  switch_in(300, 10);
  exit(300, 10);
  EXPECT_EQ(times("--critical-path -s comm,wait"), (Times{{"app poll", 300}}));
}

TEST_F(CriticalPath, AWaitThatOutlastsTheRecordingIsReported) {
  exec(0, 10, "app");
  switch_out(5, 10, asleep, "do_sys_poll");
  EXPECT_THAT(attempt("perfsift report --wall" + saved()).err,
              HasSubstr("1 thread still waited at the last record"));
}

TEST_F(CriticalPath, FollowsAServerOnlyWhileTheJobWaitsForIt) {
  recording.comm({0, 5}, "server");
  switch_out(0, 5, asleep, "do_epoll_wait");
  exec(1, 10, "client");
  switch_out(11, 10, asleep, "sk_wait_data");
  wake(15, 0, 5, hard_interrupt);
  switch_in(15, 5);
  wake(40, 5, 10);
  switch_out(40, 5, asleep, "do_epoll_wait", 10);
  exit(41, 10);
  EXPECT_EQ(times("--critical-path -s comm,state"),
            (Times{{"client running", 11}, {"client sleeping", 4}, {"server running", 25}}));
}

}  // namespace
}  // namespace perfsift::test
