#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "base/function_ref.h"

namespace perfsift {

class ThreadPool;

// The threads that a job may use. Copies share them. Results must not depend on their number.
class Workers {
 public:
  // Asks its task to stop, and waits for it, when the last copy goes.
  using BackgroundTask = std::shared_ptr<void>;

  // At once may take one thread more than count(). Later loops then run on changing threads, with cold
  // caches.
  enum class When : uint8_t { AtOnce, AThreadIsFree };

  // 0 asks for one per CPU that this process may run on, up to 16.
  explicit Workers(unsigned count = 0);

  unsigned count() const { return count_; }

  // The same threads, of which a loop takes at most `count`.
  Workers at_most(size_t count) const;

  // Calls `task` for each index below `size`, starting them in order; `worker` is below count().
  // If tasks throw, the exception of the lowest index is rethrown. Loops may be nested.
  void for_each(size_t size, FunctionRef<void(size_t index, unsigned worker)> task) const;

  // The same for many small tasks, in runs. Threads start far apart, so that where neighbours need the
  // same lazily loaded thing, they do not all wait for it.
  void for_each_spread(size_t size, FunctionRef<void(size_t index, unsigned worker)> task) const;

  // The same for tasks of a few nanoseconds, which get a range of indexes at a time.
  void for_each_range(size_t size, FunctionRef<void(size_t begin, size_t end, unsigned worker)> task) const;

  // For work that is done ahead of need, and so may be left undone. Null if there is no other thread.
  BackgroundTask start(std::function<void(const std::stop_token&)> task, When when = When::AtOnce) const;

 private:
  unsigned count_;
  std::shared_ptr<ThreadPool> pool_;  // null for one thread
};

// A value for each worker of a loop, made when that worker first asks for it.
template <class T>
class PerWorker {
 public:
  explicit PerWorker(const Workers& workers) : slots_(workers.count()) {}

  template <class... Args>
  T& get(unsigned worker, Args&&... args) {
    std::optional<T>& value = slots_[worker].value;
    return value ? *value : value.emplace(std::forward<Args>(args)...);
  }

  void for_each(const auto& visit) {
    for (Slot& slot : slots_)
      if (slot.value) visit(*slot.value);
  }

 private:
  struct alignas(128) Slot {  // so that no two share a cache line
    std::optional<T> value;
  };

  std::vector<Slot> slots_;
};

}  // namespace perfsift
