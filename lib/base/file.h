#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/bytes.h"

namespace perfsift {

// An open file and the name to use for it in errors.
class FileDescriptor {
 public:
  FileDescriptor(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  ~FileDescriptor();

  // For a path that the user typed, which may be a pipe.
  static FileDescriptor open(const std::string& path);
  // For a path from a recording or a binary: a FIFO or a device is refused without being opened.
  static FileDescriptor open_regular(const std::string& path);

  // A file without a path that holds `contents`.
  static FileDescriptor in_memory(std::string name, std::string_view contents);
  // An empty one without a path, in the folder for temporary files, after which it is named.
  static FileDescriptor temporary();

  int get() const { return descriptor_; }
  const std::string& name() const { return name_; }
  bool is_regular() const;
  // Reads what one call gives; 0 means the end.
  size_t read_some(std::span<uint8_t> into) const;
  std::string read_all() const;
  // Some of the first `size` bytes, which a pipe keeps for its next reader. It waits for the first of them.
  std::string peek(size_t size) const;

 private:
  int descriptor_;
  std::string name_;
};

bool is_regular_file(const std::string& path);

using Inode = std::pair<uint64_t, uint64_t>;  // its device and its number
// These two are empty for anything but a regular file.
std::optional<Inode> regular_file_id(const std::string& path);
std::optional<Inode> regular_file_id(int descriptor);

// False, with errno set, if it fails.
bool write_all(int descriptor, std::string_view text);

// The bytes of a file that are slow to produce, and so are produced part by part. Safe to share between
// threads.
class LazyContents {
 public:
  virtual ~LazyContents() = default;
  // Zeros, but for the parts that have been loaded.
  virtual Bytes room() const = 0;
  virtual void load(Bytes part) const = 0;
};

class MappedFile {
 public:
  explicit MappedFile(const FileDescriptor& file);
  explicit MappedFile(const std::string& path) : MappedFile(FileDescriptor::open_regular(path)) {}
  explicit MappedFile(std::shared_ptr<const LazyContents> lazy)
      : bytes_(lazy->room()), lazy_(std::move(lazy)) {}
  MappedFile(MappedFile&& other) noexcept
      : bytes_(std::exchange(other.bytes_, {})), lazy_(std::move(other.lazy_)) {}
  ~MappedFile();

  Bytes bytes() const { return load(bytes_); }
  // At most so many from the start.
  Bytes first(size_t size) const { return load(bytes_.first(std::min(size, bytes_.size()))); }
  // For a reader of parts, which must load() each before it looks at it.
  Bytes unloaded_bytes() const { return bytes_; }
  Bytes load(Bytes part) const {
    if (lazy_) lazy_->load(part);
    return part;
  }
  bool is_on_disk() const { return !lazy_; }
  // One call costs less than a fault for every few pages, and a prefetch works only on pages that are mapped.
  void map_now(Bytes part) const;
  // Takes the pages of `part` out of this process's memory, if they are on disk. They stay readable.
  void release(Bytes part) const;

 private:
  void advise(Bytes part, int advice) const;

  Bytes bytes_;
  std::shared_ptr<const LazyContents> lazy_;
};

}  // namespace perfsift
