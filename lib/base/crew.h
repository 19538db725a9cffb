#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>
#include "base/workers.h"

namespace perfsift {

// Threads that stay for one parallel loop after another. A new thread takes longer to start than a short loop
// takes to run.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  ~Crew();

  // As Workers::for_each(). For one thread at a time.
  void for_each(const Workers& workers, size_t size, FunctionRef<void(size_t index, unsigned worker)> task);

 private:
  class Loop;

  void announce(Loop* loop, unsigned workers);
  void serve(unsigned worker);
  std::unique_lock<std::mutex> lock_when(FunctionRef<bool()> is_ready);

  std::mutex mutex_;
  std::condition_variable has_changed_;
  Loop* loop_ = nullptr;
  unsigned wanted_ = 0;  // workers, with the caller; 0 once the crew is to end
  std::atomic<uint64_t> announcements_ = 0;
  std::atomic<unsigned> busy_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace perfsift
