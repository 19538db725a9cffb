#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/function_ref.h"

namespace perfsift {

// A parallel loop. Its indexes go to whichever of its threads asks next.
class Loop {
 public:
  Loop(size_t size, FunctionRef<void(size_t index, unsigned worker)> task) : size_(size), task_(task) {}

  void work(unsigned worker);

  // The exception of the lowest index, if a task threw.
  void rethrow_failure() const;

 private:
  friend class ThreadPool;

  const size_t size_;
  const FunctionRef<void(size_t, unsigned)> task_;
  std::atomic<size_t> next_ = 0;
  std::mutex failure_mutex_;
  size_t failed_index_ = SIZE_MAX;
  std::exception_ptr failure_;

  // Under the pool's mutex.
  unsigned next_worker_ = 1;
  unsigned most_workers_ = 1;
  unsigned helpers_at_work_ = 0;
};

// Threads that help with whatever loops are open, so a loop inside a loop gets those that are idle. They
// start when first needed. Where the system refuses one, the work goes on with those that there are.
class ThreadPool {
 public:
  explicit ThreadPool(unsigned helpers) : most_threads_(helpers) {}
  ThreadPool(const ThreadPool&) = delete;
  ~ThreadPool();

  // Lets up to `helpers` threads join `loop`, as workers 1 and up.
  void open(Loop& loop, unsigned helpers);

  // Gives `loop` one thread: the next that is idle if it may wait, or else one beyond the pool's size. False
  // if there is none to be had.
  bool open_in_background(Loop& loop, bool may_wait);

  // Waits for the threads that have joined it.
  void close(Loop& loop);

 private:
  void start_threads(size_t wanted_idle, size_t most_threads);
  void serve();
  void announce();
  void wait(std::unique_lock<std::mutex>& lock, FunctionRef<bool()> is_ready);

  const unsigned most_threads_;
  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::atomic<uint64_t> changes_ = 0;
  std::vector<Loop*> open_;
  size_t idle_ = 0;
  bool is_ending_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace perfsift
