#pragma once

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

  int get() const { return descriptor_; }
  const std::string& name() const { return name_; }
  bool is_regular() const;
  // Reads what one call gives; 0 means the end.
  size_t read_some(std::span<uint8_t> into) const;
  std::string read_all() const;

 private:
  int descriptor_;
  std::string name_;
};

bool is_regular_file(const std::string& path);

// A device and an inode. Empty for anything but a regular file.
using FileId = std::pair<uint64_t, uint64_t>;
std::optional<FileId> regular_file_id(const std::string& path);
std::optional<FileId> regular_file_id(int descriptor);

// False, with errno set, if it fails.
bool write_all(int descriptor, std::string_view text);

class MappedFile {
 public:
  explicit MappedFile(const FileDescriptor& file);
  explicit MappedFile(const std::string& path) : MappedFile(FileDescriptor::open_regular(path)) {}
  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  ~MappedFile();

  Bytes bytes() const { return bytes_; }
  // Takes the pages of `part` out of this process's memory. They stay readable.
  static void release(Bytes part);

 private:
  Bytes bytes_;
};

}  // namespace perfsift
