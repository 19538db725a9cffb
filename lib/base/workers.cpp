#include "base/workers.h"
#include "base/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <thread>

namespace perfsift {
namespace {

unsigned usable_cpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return std::thread::hardware_concurrency();
  return static_cast<unsigned>(CPU_COUNT(&cpus));
}

class BackgroundLoop {
 public:
  BackgroundLoop(std::shared_ptr<ThreadPool> pool, std::function<void(const std::stop_token&)> task)
      : pool_(std::move(pool)),
        task_([this, task = std::move(task)](size_t, unsigned) { task(stop_.get_token()); }) {}
  BackgroundLoop(const BackgroundLoop&) = delete;

  ~BackgroundLoop() {
    stop_.request_stop();
    pool_->close(loop_);
  }

  bool start(bool may_wait) { return pool_->open_in_background(loop_, may_wait); }

 private:
  std::shared_ptr<ThreadPool> pool_;
  std::stop_source stop_;
  std::function<void(size_t, unsigned)> task_;
  Loop loop_{1, task_};
};

}  // namespace

Workers::Workers(unsigned count)
    : count_(count != 0 ? count : std::clamp(usable_cpus(), 1U, 16U)),
      pool_(count_ > 1 ? std::make_shared<ThreadPool>(count_ - 1) : nullptr) {}

Workers Workers::at_most(size_t count) const {
  Workers fewer = *this;
  fewer.count_ = static_cast<unsigned>(std::clamp<size_t>(count, 1, count_));
  return fewer;
}

void Workers::for_each(size_t size, FunctionRef<void(size_t, unsigned)> task) const {
  const auto workers = static_cast<unsigned>(std::min<size_t>(count_, size));
  Loop loop(size, task);
  if (workers > 1) pool_->open(loop, workers - 1);
  loop.work(0);
  if (workers > 1) pool_->close(loop);
  loop.rethrow_failure();
}

void Workers::for_each_range(size_t size, FunctionRef<void(size_t, size_t, unsigned)> task) const {
  constexpr size_t range_size = 4 << 10;
  for_each((size + range_size - 1) / range_size, [&](size_t range, unsigned worker) {
    task(range * range_size, std::min((range + 1) * range_size, size), worker);
  });
}

Workers::BackgroundTask Workers::start(std::function<void(const std::stop_token&)> task, When when) const {
  if (!pool_) return nullptr;
  auto loop = std::make_shared<BackgroundLoop>(pool_, std::move(task));
  return loop->start(when == When::AThreadIsFree) ? loop : nullptr;
}

void Workers::for_each_spread(size_t size, FunctionRef<void(size_t, unsigned)> task) const {
  // Short runs at least where the tasks are few, so that the threads finish together.
  const size_t run_size = std::clamp<size_t>(size / (32 * count_), 8, 64);
  const size_t runs_each = (size + run_size * count_ - 1) / (run_size * count_);
  for_each(size <= run_size ? runs_each : runs_each * count_, [&](size_t turn, unsigned worker) {
    const size_t first = (turn % count_ * runs_each + turn / count_) * run_size;
    for (size_t index = first; index < std::min(first + run_size, size); ++index) task(index, worker);
  });
}

}  // namespace perfsift
