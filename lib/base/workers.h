#pragma once

#include <cstddef>

#include "base/function_ref.h"

namespace perfsift {

// How many threads a job may use. Results must not depend on the number.
class Workers {
 public:
  // 0 asks for one per CPU that this process may run on, up to 16.
  explicit Workers(unsigned count = 0);

  unsigned count() const { return count_; }
  // For work in the background. False only if the whole job is to have one thread.
  bool may_add_thread() const { return count_ > 1 || is_share_; }

  // Calls `task` for each index below `size`, starting them in order; `worker` is below count().
  // If tasks throw, the exception of the lowest index is rethrown.
  void for_each(size_t size, FunctionRef<void(size_t index, unsigned worker)> task) const;

  // The same for many small tasks, in runs. Threads start far apart, so that where neighbours need the
  // same lazily loaded thing, they do not all wait for it.
  void for_each_spread(size_t size, FunctionRef<void(size_t index, unsigned worker)> task) const;

  // The threads left to each of so many tasks that run at once, for parallel work of its own.
  Workers share_among(size_t tasks) const;

 private:
  unsigned count_;
  bool is_share_ = false;  // of more than one thread
};

}  // namespace perfsift
