#include "base/workers.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace perfsift {
namespace {

unsigned usable_cpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return std::thread::hardware_concurrency();
  return static_cast<unsigned>(CPU_COUNT(&cpus));
}

}  // namespace

Workers::Workers(unsigned count) : count_(count != 0 ? count : std::clamp(usable_cpus(), 1U, 16U)) {}

void Workers::for_each(size_t size, FunctionRef<void(size_t, unsigned)> task) const {
  std::atomic<size_t> next = 0;
  std::mutex failure_mutex;
  size_t failed_index = size;
  std::exception_ptr failure;
  const auto work = [&](unsigned worker) {
    for (size_t index = next++; index < size; index = next++) {
      try {
        task(index, worker);
      } catch (...) {
        next = size;
        const std::scoped_lock lock(failure_mutex);
        if (index > failed_index) return;
        failed_index = index;
        failure = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    for (unsigned worker = 1; worker < std::min<size_t>(count_, size); ++worker)
      threads.emplace_back(work, worker);
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

Workers Workers::share_among(size_t tasks) const {
  Workers share(tasks < count_ ? count_ / std::max(1U, static_cast<unsigned>(tasks)) : 1);
  share.is_share_ = may_add_thread();
  return share;
}

void Workers::for_each_spread(size_t size, FunctionRef<void(size_t, unsigned)> task) const {
  constexpr size_t run_size = 64;
  const size_t runs_each = (size + run_size * count_ - 1) / (run_size * count_);
  for_each(size <= run_size ? runs_each : runs_each * count_, [&](size_t turn, unsigned worker) {
    const size_t first = (turn % count_ * runs_each + turn / count_) * run_size;
    for (size_t index = first; index < std::min(first + run_size, size); ++index) task(index, worker);
  });
}

}  // namespace perfsift
