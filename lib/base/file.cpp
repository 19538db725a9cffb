#include "base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "base/error.h"

namespace perfsift {
namespace {

// After a read or write has failed. Any process that shares a pipe or terminal can make it non-blocking.
bool wait_to_try_again(int descriptor, short event) {
  pollfd waiting{descriptor, event, 0};
  return errno == EINTR || (errno == EAGAIN && (poll(&waiting, 1, -1) >= 0 || errno == EINTR));
}

std::optional<Inode> id_if_regular(const struct stat& status) {
  return S_ISREG(status.st_mode) ? std::optional(Inode(status.st_dev, status.st_ino)) : std::nullopt;
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

FileDescriptor FileDescriptor::open(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (descriptor < 0) fail_with_errno(path);
  return {descriptor, path};
}

FileDescriptor FileDescriptor::open_regular(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) fail_with_errno(path);
  if (!S_ISREG(status.st_mode)) fail("{}: not a regular file", path);
  return open(path);
}

FileDescriptor FileDescriptor::in_memory(std::string name, std::string_view contents) {
  FileDescriptor file(memfd_create("perfsift", MFD_CLOEXEC), std::move(name));
  if (file.get() < 0 || !write_all(file.get(), contents) || lseek(file.get(), 0, SEEK_SET) != 0)
    fail_with_errno(file.name());
  return file;
}

FileDescriptor FileDescriptor::temporary() {
  const std::string folder = std::filesystem::temp_directory_path().string();
  const int descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (descriptor < 0) fail_with_errno(folder);
  return {descriptor, folder};
}

bool FileDescriptor::is_regular() const { return regular_file_id(descriptor_).has_value(); }

size_t FileDescriptor::read_some(std::span<uint8_t> into) const {
  while (true) {
    const ssize_t size = read(descriptor_, into.data(), into.size());
    if (size >= 0) return static_cast<size_t>(size);
    if (!wait_to_try_again(descriptor_, POLLIN)) fail_with_errno(name_);
  }
}

std::string FileDescriptor::peek(size_t size) const {
  std::string bytes(size, '\0');
  ssize_t count = pread(descriptor_, bytes.data(), size, 0);
  if (count < 0) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno(name_);
    const FileDescriptor reader(ends[0], name_);
    const FileDescriptor writer(ends[1], name_);
    if (tee(descriptor_, writer.get(), size, 0) > 0) count = read(reader.get(), bytes.data(), size);
  }
  bytes.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

std::string FileDescriptor::read_all() const {
  std::string text;
  if (struct stat status{}; fstat(get(), &status) == 0 && S_ISREG(status.st_mode))
    text.reserve(status.st_size);
  std::array<uint8_t, 1 << 16> buffer;
  while (const size_t size = read_some(buffer)) text += as_text(Bytes(buffer).first(size));
  return text;
}

bool is_regular_file(const std::string& path) { return regular_file_id(path).has_value(); }

std::optional<Inode> regular_file_id(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? id_if_regular(status) : std::nullopt;
}

std::optional<Inode> regular_file_id(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? id_if_regular(status) : std::nullopt;
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && !wait_to_try_again(descriptor, POLLOUT)) return false;
    if (written > 0) text.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

MappedFile::MappedFile(const FileDescriptor& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) fail_with_errno(file.name());
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) fail_with_errno(file.name());
  bytes_ = {static_cast<const uint8_t*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty() && is_on_disk()) munmap(const_cast<uint8_t*>(bytes_.data()), bytes_.size());
}

void MappedFile::map_now(Bytes part) const {
  constexpr int populate_read = 22;  // since Linux 5.14; older ones refuse it
  advise(part, populate_read);
}

void MappedFile::release(Bytes part) const { advise(part, MADV_DONTNEED); }

void MappedFile::advise(Bytes part, int advice) const {
  if (!is_on_disk()) return;
  const size_t into_page = reinterpret_cast<uintptr_t>(part.data()) % static_cast<size_t>(getpagesize());
  madvise(const_cast<uint8_t*>(part.data() - into_page), part.size() + into_page, advice);
}

}  // namespace perfsift
