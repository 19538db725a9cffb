#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/lazy.h"
#include "base/text.h"
#include "symbols/binary.h"

namespace perfsift::annotate {

// Where to look for the files that debug information names.
struct SourceSearch {
  std::string prefix;         // put before each path
  unsigned prefix_strip = 0;  // leading folders to take off first
  std::string symfs;          // tried before the path itself
};

// A source file, and whether it is still the version that a binary was built from.
class SourceFile {
 public:
  enum class State : uint8_t { Missing, Current, Different, Newer };

  SourceFile() = default;
  // `md5` is the compiler's checksum. Without one, the dates of the file and the binary decide.
  SourceFile(const symbols::FileHost& host, const std::string& path, const symbols::Binary& binary,
             Bytes md5);

  State state() const { return state_; }
  bool is_stale() const { return state_ == State::Different || state_ == State::Newer; }
  uint32_t line_count() const { return line_count_; }
  // Counts from 1. Empty if there is no such line.
  std::string_view indented_line(uint32_t number) const;
  std::string_view line(uint32_t number) const { return trim(indented_line(number)); }

 private:
  std::optional<MappedFile> file_;
  std::vector<uint32_t> marks_;  // the starts of some lines, evenly spaced
  uint32_t line_count_ = 0;
  State state_ = State::Missing;
};

// Reads each file once. Safe to share between threads.
class SourceFiles {
 public:
  explicit SourceFiles(SourceSearch search) : search_(std::move(search)) {}

  const SourceFile& find(const symbols::Binary& binary, std::string_view path, Bytes md5) const;

 private:
  SourceFile read(const symbols::Binary& binary, std::string_view path, Bytes md5) const;
  // On this machine. Empty if it is not there.
  std::string locate(std::string_view path) const;

  SourceSearch search_;
  mutable std::mutex mutex_;
  // Units that were compiled at different times may each have seen another version of a file.
  mutable std::map<std::tuple<const symbols::Binary*, std::string_view, std::string_view>, Lazy<SourceFile>>
      files_;
};

}  // namespace perfsift::annotate
