#include "base/thread_pool.h"

#include <chrono>
#include <system_error>

namespace perfsift {

void Loop::work(unsigned worker) {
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

void Loop::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

ThreadPool::~ThreadPool() {
  const std::scoped_lock lock(mutex_);
  is_ending_ = true;
  announce();
}

void ThreadPool::open(Loop& loop, unsigned helpers) {
  const std::scoped_lock lock(mutex_);
  start_threads(helpers, most_threads_);
  loop.most_workers_ = helpers + 1;
  open_.push_back(&loop);
  announce();
}

bool ThreadPool::open_in_background(Loop& loop, bool may_wait) {
  const std::scoped_lock lock(mutex_);
  start_threads(1, may_wait ? most_threads_ : SIZE_MAX);
  if (may_wait ? threads_.empty() : idle_ == 0) return false;
  loop.most_workers_ = 2;
  open_.insert(open_.begin(), &loop);
  announce();
  return true;
}

void ThreadPool::close(Loop& loop) {
  std::unique_lock lock(mutex_);
  std::erase(open_, &loop);
  wait(lock, [&] { return loop.helpers_at_work_ == 0; });
}

void ThreadPool::start_threads(size_t wanted_idle, size_t most_threads) {
  try {
    for (; idle_ < wanted_idle && threads_.size() < most_threads; ++idle_)
      threads_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {
    return;  // a limit on threads, such as a container's
  }
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    wait(lock, [&] { return is_ending_ || !open_.empty(); });
    if (is_ending_) return;
    Loop& loop = *open_.front();
    const unsigned worker = loop.next_worker_++;
    if (loop.next_worker_ == loop.most_workers_) open_.erase(open_.begin());
    ++loop.helpers_at_work_;
    --idle_;
    lock.unlock();
    loop.work(worker);
    lock.lock();
    std::erase(open_, &loop);
    --loop.helpers_at_work_;
    ++idle_;
    announce();
  }
}

void ThreadPool::announce() {
  ++changes_;
  has_changed_.notify_all();
}

// Most waits are shorter than it takes to wake a CPU, so a thread sleeps only after a while.
void ThreadPool::wait(std::unique_lock<std::mutex>& lock, FunctionRef<bool()> is_ready) {
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + std::chrono::microseconds(300); !is_ready() && Clock::now() < end;) {
    const uint64_t seen = changes_;
    lock.unlock();
    while (changes_ == seen && Clock::now() < end) std::this_thread::yield();
    lock.lock();
  }
  has_changed_.wait(lock, is_ready);
}

}  // namespace perfsift
