// The state machine that follows each thread through a recording.
//
//                switch in               switch out, blocked
//     Runnable ------------> Running -------------------------> Sleeping or Disk
//       ^  ^                    |                                      |
//       |  +--------------------+ switch out, preempted                |
//       +--------------------------------------------------------------+ wake-up
//
// A thread starts Runnable at its fork, or Running at its first record if it is older than the recording.
// Each change of state ends a stretch. A stretch off the CPU has the stack of the switch that took the thread
// off. Running time is held back until the thread's next sample, and then gets that sample's stack: so the
// times are exact, and only their division among stacks is sampled. A change that does not fit the state, and
// any time since records were lost, makes the stretch Unknown.
#pragma once

#include <deque>
#include <functional>

#include "profile/stage_output.h"
#include "waits/thread_events.h"

namespace perfsift::waits {

// Why a thread is off its CPU.
struct Reason {
  std::optional<Prototype> prototype;
  std::optional<State> state;
  Wait wait = Wait::Unknown;
  RuntimeAddress lock;
  uint64_t located_lock = 0;
};

struct Thread {
  static constexpr uint64_t never = UINT64_MAX;

  int32_t pid = -1;  // until it has a record of its own
  int32_t tid = 0;
  int32_t cpu = -1;
  ThreadId parent;  // that forked it within the recording
  uint64_t running_time = 0;

  State state = State::Running;
  uint64_t since = 0;
  uint64_t in_doubt_since = never;
  Reason reason;
  Reason next_reason;  // the sample of a switch comes just before the switch
  RuntimeAddress last_futex;
  // A wake-up may come while the thread is still on its way to sleep.
  Waker early_waker;
  uint64_t early_waking_time = 0;

  // After its exit record a thread still runs a little, which only a recording of whole CPUs shows.
  bool has_exited = false;
  int32_t parent_pid = 0;
  uint64_t task = 0;

  std::vector<perfdata::TimeSpan> unsampled;  // running time that awaits a sample
  uint64_t unsampled_time = 0;
  std::optional<Prototype> without_stack;
};

class Tracker {
 public:
  struct Options {
    bool emits_running = true;
    bool emits_waiting = true;
    // A timer's sample is a stretch as long as its period, in place of the time that the thread has run.
    bool trusts_periods = false;
    bool locates_locks = false;
  };
  // What makes the stretches less than certain.
  struct Doubts {
    uint64_t all_time = 0;
    uint64_t unknown_time = 0;
    uint64_t switches = 0;
    uint64_t unannounced_switches = 0;  // of threads that no switch had put on that CPU
    // Threads that waited at the last record, if none ran then, so that the recording may have gone on for
    // long.
    size_t open_waits = 0;
  };

  Tracker(const Sources& sources, Options options, profile::StageOutput& output,
          std::function<void(const Stretch&)> emit);

  void follow(const ThreadEvent& event);
  // Ends every stretch at the last event. `has_lost_end` if records were lost after that.
  void finish(bool has_lost_end);

  const std::vector<Thread>& threads() const { return threads_; }
  // The latest thread with that id; none if it has not been seen.
  ThreadId find(int32_t tid) const;
  // The first thread of the command that perf started, if that was recorded.
  ThreadId command() const { return command_; }
  const Doubts& doubts() const { return doubts_; }

 private:
  struct Cpu {
    uint64_t last_time = 0;
    ThreadId thread;  // followed only without switch records
    bool has_switched = false;
  };

  Thread& operator[](ThreadId id) { return threads_[id.index()]; }
  ThreadId id_of(const Thread& thread) const {
    return ThreadId(static_cast<size_t>(&thread - threads_.data()));
  }
  uint64_t now() const { return moment_.time; }
  perfdata::Stamp stamp_of(const Thread& thread) const;
  int32_t tid_of(int32_t kernel_tid) const;
  // A thread that is nearly gone has -1 for its ids, and only a tracepoint's data still name it.
  int32_t tid_of(const ThreadEvent& event) const {
    return event.tid == -1 ? tid_of(event.kernel_tid) : event.tid;
  }
  Thread& start_thread(int32_t tid, State state);
  Thread* thread_of(const ThreadEvent& event);

  void on_sample(Thread& thread, const ThreadEvent& event);
  void on_leaving(const ThreadEvent& event);
  void on_waking(const ThreadEvent& event);
  void on_off_cpu_time(const ThreadEvent& event);
  void on_fork(const ThreadEvent& event);
  void on_exit(Thread& thread, const ThreadEvent& event);
  void on_exec(Thread& thread);
  void on_loss(int32_t cpu);
  void switch_out(Thread& thread, State state);
  void switch_in(Thread& thread, int32_t cpu);
  void explain_waking(Thread& thread);
  ThreadId exit_that_woke(const Thread& thread) const;

  void change_state(Thread& thread, State state, uint64_t time, Waker waker = {Waker::Kind::Unknown});
  void end_life(Thread& thread);
  void hold_running(Thread& thread, uint64_t until);
  void release_running(Thread& thread, uint64_t kept_time, std::optional<Prototype> prototype = {});
  void emit(Thread& thread, Stretch stretch, std::optional<Prototype> prototype);

  const Sources& sources_;
  const Options options_;
  profile::StageOutput& output_;
  const std::function<void(const Stretch&)> emit_;

  perfdata::Moment moment_;
  std::vector<Thread> threads_;
  HashMap<int32_t, ThreadId> by_tid_;
  HashMap<int32_t, int32_t> tids_by_kernel_tid_;  // only in a pid namespace
  HashMap<int32_t, Cpu> cpus_;
  std::deque<std::pair<uint64_t, ThreadId>> recent_exits_;
  int32_t launched_tid_ = 0;
  ThreadId command_;
  uint32_t running_count_ = 0;
  Doubts doubts_;
};

}  // namespace perfsift::waits
