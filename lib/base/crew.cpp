#include "base/crew.h"
#include <algorithm>
#include <chrono>

namespace perfsift {

class Crew::Loop {
 public:
  Loop(size_t size, FunctionRef<void(size_t, unsigned)> task) : size_(size), task_(task) {}

  void work(unsigned worker) {
    for (size_t index = next_++; index < size_; index = next_++) {
      try {
        task_(index, worker);
      } catch (...) {
        next_ = size_;
        const std::scoped_lock lock(failure_mutex_);
        if (index > failed_index_) return;
        failed_index_ = index;
        failure_ = std::current_exception();
      }
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const size_t size_;
  const FunctionRef<void(size_t, unsigned)> task_;
  std::atomic<size_t> next_ = 0;
  std::mutex failure_mutex_;
  size_t failed_index_ = SIZE_MAX;
  std::exception_ptr failure_;
};

Crew::~Crew() { announce(nullptr, 0); }

void Crew::for_each(const Workers& workers, size_t size, FunctionRef<void(size_t, unsigned)> task) {
  const auto wanted = static_cast<unsigned>(std::min<size_t>(workers.count(), size));
  // Before any has the loop, since starting one may throw.
  while (threads_.size() + 1 < wanted)
    threads_.emplace_back(&Crew::serve, this, static_cast<unsigned>(threads_.size() + 1));
  Loop loop(size, task);
  if (wanted > 1) announce(&loop, wanted);
  loop.work(0);
  {
    const std::unique_lock lock = lock_when([&] { return busy_ == 0; });
    loop_ = nullptr;
  }
  loop.rethrow_failure();
}

void Crew::announce(Loop* loop, unsigned workers) {
  {
    const std::scoped_lock lock(mutex_);
    loop_ = loop;
    wanted_ = workers;
    ++announcements_;
  }
  has_changed_.notify_all();
}

void Crew::serve(unsigned worker) {
  for (uint64_t seen = 0;;) {
    std::unique_lock lock = lock_when([&] { return announcements_ != seen; });
    seen = announcements_;
    if (wanted_ == 0) return;
    Loop* const loop = loop_;
    if (loop == nullptr || worker >= wanted_) continue;
    ++busy_;
    lock.unlock();
    loop->work(worker);
    lock.lock();
    --busy_;
    lock.unlock();
    has_changed_.notify_all();
  }
}

// Most waits are shorter than it takes to wake a CPU, so it sleeps only after a while.
std::unique_lock<std::mutex> Crew::lock_when(FunctionRef<bool()> is_ready) {
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + std::chrono::microseconds(300); !is_ready() && Clock::now() < end;)
    std::this_thread::yield();
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, is_ready);
  return lock;
}

}  // namespace perfsift
