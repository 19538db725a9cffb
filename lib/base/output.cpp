#include "base/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace perfsift {
namespace {

constexpr size_t output_buffer_size = 1 << 16;
constexpr const char* open_files = "/proc/self/fd";

}  // namespace

Output::Output(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (path == "-") {
    descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Through a symbolic link, replace its target and keep the link.
    final_path_ = exists ? std::filesystem::canonical(path).string() : path;
    open_temporary(exists ? existing.st_mode & 0777 : 0666);
  }
  if (descriptor_ < 0) fail_with_errno(name_);
}

// A file without a name leaves nothing behind, however the process ends. Not all file systems have them.
void Output::open_temporary(unsigned mode) {
  const std::string folder = folder_of(final_path_) + "./";
  temporary_path_ = fmt::format("{}.perfsift-{}.tmp", folder, getpid());
  if (access(open_files, F_OK) == 0)
    descriptor_ = open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
  if (descriptor_ >= 0) return;
  descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  temporary_has_name_ = descriptor_ >= 0;
}

Output::~Output() {
  if (descriptor_ >= 0) close(descriptor_);
  if (temporary_has_name_) unlink(temporary_path_.c_str());
}

void Output::write(std::string_view text) {
  if (buffer_.size() + text.size() > output_buffer_size) flush();
  if (text.size() > output_buffer_size) {
    write_through(text);
  } else {
    buffer_ += text;
  }
}

void Output::flush() {
  write_through(buffer_);
  buffer_.clear();
}

void Output::finish() {
  flush();
  if (!temporary_path_.empty() && !temporary_has_name_) {
    const std::string source = fmt::format("{}/{}", open_files, descriptor_);
    if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, temporary_path_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      fail_with_errno(name_);
    temporary_has_name_ = true;
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail_with_errno(name_);
  if (temporary_path_.empty()) return;
  if (rename(temporary_path_.c_str(), final_path_.c_str()) != 0) fail_with_errno(name_);
  temporary_has_name_ = false;
}

bool Output::is_terminal() const { return isatty(descriptor_) == 1; }

void Output::write_through(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EPIPE) {
      throw OutputClosed();
    } else if (errno != EINTR) {
      fail_with_errno(name_);
    }
  }
}

}  // namespace perfsift
