#include "base/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace perfsift {
namespace {

namespace fs = std::filesystem;

constexpr size_t output_buffer_size = 1 << 16;
constexpr const char* open_files = "/proc/self/fd";

// The 1 of /proc/self/fd/1, which is where /dev/stdout and /dev/fd/1 lead.
std::optional<int> descriptor_named_by(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), open_files, ignored)) return std::nullopt;
  return parse_integer<int>(path.filename().string());
}

// Follows symbolic links, even to a file that does not exist yet, but stops at one that names a descriptor.
fs::path end_of_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int count = 0; count < most_links && !descriptor_named_by(path); ++count) {
    const fs::path target = fs::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / target;
  }
  return path;
}

// Replacing a file that the shell has opened for this process would lose what else is written to it.
std::optional<int> descriptor_for(const std::string& path, const fs::path& target) {
  if (path == "-") return STDOUT_FILENO;
  if (const std::optional<int> named = descriptor_named_by(target)) return named;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    if (const auto file = regular_file_id(stream); file && file == regular_file_id(path)) return stream;
  return std::nullopt;
}

}  // namespace

Output::Output(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  if (path.empty()) fail("the name of the output file is empty");
  const fs::path target = end_of_links(path);
  struct stat existing {};
  if (const std::optional<int> shared = descriptor_for(path, target)) {
    if ((fcntl(*shared, F_GETFL) & O_ACCMODE) == O_RDONLY) fail("{}: it is not open for writing", name_);
    descriptor_ = fcntl(*shared, F_DUPFD_CLOEXEC, 0);
  } else if (stat(path.c_str(), &existing) != 0) {
    final_path_ = target;
    if (errno == ENOENT) open_temporary(folder_of(final_path_), 0666);
  } else if (!S_ISREG(existing.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
  } else if (access(path.c_str(), W_OK) == 0) {
    final_path_ = target;
    open_temporary(folder_of(final_path_), 0600);
    // A new file must be all that the old one was: at each of its names, and with its owner.
    overwrites_ = descriptor_ < 0 || existing.st_nlink != 1 ||
                  fchown(descriptor_, existing.st_uid, existing.st_gid) != 0 ||
                  fchmod(descriptor_, existing.st_mode & 0777) != 0;
    if (descriptor_ < 0) open_temporary(fs::temp_directory_path().string() + "/", 0600);
  }
  if (descriptor_ < 0) fail_with_errno(name_);
}

// A file without a name leaves nothing behind, however the process ends. Not all file systems have them.
void Output::open_temporary(const std::string& folder, unsigned mode) {
  temporary_path_ = fmt::format("{}.perfsift-{}.tmp", folder, getpid());
  if (access(open_files, F_OK) == 0)
    descriptor_ = open((folder + ".").c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
  if (descriptor_ >= 0) return;
  descriptor_ = open(temporary_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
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
  if (!final_path_.empty() && (overwrites_ || !rename_temporary())) copy_temporary();
  if (close(std::exchange(descriptor_, -1)) != 0) fail_with_errno(name_);
}

// False if the file cannot be replaced, as when a container has it mounted by itself.
bool Output::rename_temporary() {
  // Network file systems report a full disk only when a descriptor is closed.
  if (close(dup(descriptor_)) != 0) fail_with_errno(name_);
  if (!temporary_has_name_) {
    const std::string source = fmt::format("{}/{}", open_files, descriptor_);
    if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, temporary_path_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      fail_with_errno(name_);
  }
  temporary_has_name_ = rename(temporary_path_.c_str(), final_path_.c_str()) != 0;
  return !temporary_has_name_;
}

void Output::copy_temporary() {
  const FileDescriptor temporary(std::exchange(descriptor_, open(final_path_.c_str(), O_WRONLY | O_CLOEXEC)),
                                 name_);
  if (descriptor_ < 0) fail_with_errno(name_);
  // Asking for the room first keeps the old contents if the disk is full.
  const off_t size = lseek(temporary.get(), 0, SEEK_END);
  if (fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && (errno == ENOSPC || errno == EDQUOT))
    fail_with_errno(name_);
  lseek(temporary.get(), 0, SEEK_SET);
  std::array<uint8_t, output_buffer_size> piece;
  while (const size_t length = temporary.read_some(piece)) write_through(as_text(Bytes(piece).first(length)));
  if (ftruncate(descriptor_, size) != 0) fail_with_errno(name_);
}

bool Output::is_terminal() const { return isatty(descriptor_) == 1; }

void Output::write_through(std::string_view text) {
  if (write_all(descriptor_, text)) return;
  if (errno == EPIPE) throw OutputClosed();
  fail_with_errno(name_);
}

}  // namespace perfsift
