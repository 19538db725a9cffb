#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace perfsift {

// A value that the first thread to need it makes, while the others wait.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    if (!ready()) {
      const std::scoped_lock lock(mutex_);
      if (!value_) value_.emplace(make());
      ready_.store(true, std::memory_order_release);
    }
    return *value_;
  }
  bool ready() const { return ready_.load(std::memory_order_acquire); }

 private:
  mutable std::atomic<bool> ready_ = false;
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace perfsift
