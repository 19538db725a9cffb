#include "base/workers.h"
#include "base/crew.h"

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

}  // namespace

Workers::Workers(unsigned count) : count_(count != 0 ? count : std::clamp(usable_cpus(), 1U, 16U)) {}

void Workers::for_each(size_t size, FunctionRef<void(size_t, unsigned)> task) const {
  Crew().for_each(*this, size, task);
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
