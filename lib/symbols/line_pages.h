#pragma once

#include <memory>
#include <vector>

#include "base/file.h"

namespace perfsift::symbols {

// Reads a file a few whole lines at a time, and keeps them all.
class LinePages {
 public:
  // `file` must outlive this.
  explicit LinePages(const FileDescriptor& file) : file_(file) {}

  // Empty at the end, or after an error. The text lives as long as this object.
  std::string_view next();

 private:
  const FileDescriptor& file_;
  std::vector<std::unique_ptr<uint8_t[]>> blocks_;
  std::span<uint8_t> room_;           // the rest of the last of those
  std::string_view unfinished_line_;  // just before that
  bool has_ended_ = false;
};

}  // namespace perfsift::symbols
