#pragma once

// Messages and progress, on standard error.

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

namespace perfsift::cmd {

// "perfsift: MESSAGE" on a line, as printable text.
void say(std::string_view message);

// A line on a terminal that says what long work is going on. It appears after a second, and never in a log.
class ProgressLine {
 public:
  ~ProgressLine() { clear(); }

  // Safe from any thread.
  void show(std::string_view text);
  void clear();

 private:
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  bool is_shown_ = false;
};

}  // namespace perfsift::cmd
