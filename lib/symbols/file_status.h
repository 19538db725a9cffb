#pragma once

// Which file a path leads to, and how old it is.

#include <optional>
#include <string>

#include "base/wall_time.h"
#include "symbols/binary.h"

namespace perfsift::symbols {

struct FileStatus {
  FileId id;
  WallTime modified;  // its contents; a program can set this to any time
  WallTime changed;   // its contents, name, links or mode
  bool is_in_memory = false;
  bool has_other_links = false;
};

// Empty unless it is a regular file that may be read.
std::optional<FileStatus> status_of(const std::string& path);

// Whether `path`, which has that status, is the file of a map record.
bool is_mapped_file(const std::string& path, const FileStatus& status, const FileId& mapped);

}  // namespace perfsift::symbols
