#include "terminal.h"

#include <unistd.h>

#include <utility>

#include "base/escape.h"
#include "base/file.h"

namespace perfsift::cmd {
namespace {

constexpr std::string_view erase_line = "\r\033[K";

void write_to_stderr(std::string_view text) { write_all(STDERR_FILENO, text); }

}  // namespace

void say(std::string_view message) { write_to_stderr("perfsift: " + printable(message) + "\n"); }

void ProgressLine::show(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return;
  next_ = now + std::chrono::milliseconds(100);
  if (isatty(STDERR_FILENO) != 1) return;
  is_shown_ = true;
  write_to_stderr(std::string(erase_line).append(clip_to_width(printable(text), 78)));
}

void ProgressLine::clear() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_shown_, false)) write_to_stderr(erase_line);
}

}  // namespace perfsift::cmd
