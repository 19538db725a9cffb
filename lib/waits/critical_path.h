// The critical path is the chain of stretches that an end time depended on. It is found backwards. A thread
// that ran, or waited for a CPU, a timer or a disk, has that time on the path itself. But a thread that
// another one woke could not have gone on sooner than that one got there, so the path moves over to the waker
// at the time of the wake-up. From a thread's first moment it moves to the thread that forked it. Every
// moment is on the path once, so its stretches add up to the elapsed time.
//
// A waker that is no part of the job, such as a server or a thread of the kernel, has a past that has nothing
// to do with it. The path follows such a thread only while the job was waiting, and then goes back to the
// job.
#pragma once

#include "base/function_ref.h"
#include "waits/tracker.h"

namespace perfsift::waits {

class CriticalPath {
 public:
  void add(const Stretch& stretch);
  // After the last stretch. `job` is the thread whose end is to be explained; its process and all that this
  // forks belong to the job, which began with the thread `first`.
  void settle(const std::vector<Thread>& threads, ThreadId first, ThreadId job);
  // Emits the path within `span`, as far as the job lived then.
  void walk(perfdata::TimeSpan span, FunctionRef<void(const Stretch&)> emit) const;

 private:
  // A stretch without its thread and its times, which few distinct ones serve.
  struct Activity {
    bool operator==(const Activity& other) const;
    friend size_t hash_value(const Activity& activity) { return activity.hash(); }
    size_t hash() const;

    Stretch stretch;
  };
  using ActivityId = Id<Activity>;

  // A stretch that lasts until the next step. Its start is kept as two halves, so that it takes 12 bytes and
  // not 16.
  struct Step {
    uint64_t from() const { return uint64_t{from_high} << 32 | from_low; }

    uint32_t from_high;
    uint32_t from_low;
    ActivityId activity;
  };
  struct History {
    std::vector<Step> steps;
    uint64_t end = 0;
    ThreadId parent;
    bool is_of_job = false;
  };

  bool lives_before(ThreadId thread, uint64_t time) const;
  ThreadId job_thread_before(uint64_t time) const { return lives_before(job_, time) ? job_ : first_; }
  // The thread's stretch that holds the moment before `time`.
  Stretch stretch_before(ThreadId thread, uint64_t time) const;

  Interner<Activity, ActivityId> activities_;
  std::vector<History> histories_;  // by thread
  ThreadId first_;
  ThreadId job_;
  uint64_t start_ = UINT64_MAX;  // of the first thread
};

}  // namespace perfsift::waits
