#pragma once

// What /proc says of the processes on this machine. Each answer is empty if the process has ended.

#include <optional>
#include <string>
#include <vector>

#include "symbols/binary.h"

namespace perfsift::symbols {

// The text of a file in /proc or /sys; empty if it cannot be read.
std::string read_if_there(const std::string& path);

struct LiveMap {
  uint64_t start = 0;
  uint64_t end = 0;
  FileId file;
  std::string name;  // up to the first blank
};

// `process` is a pid, or "self".
std::vector<LiveMap> live_maps(std::string_view process);

// A path to `file` through a live process that maps it. It works for deleted files too, but only for root.
std::optional<std::string> path_through_maps(int32_t pid, const FileId& file);

// The pid by which a live process knows itself, which differs inside a container.
std::optional<int32_t> innermost_pid(int32_t pid);
// Whether a live process has a file of this path mapped.
bool process_maps_file(int32_t pid, std::string_view path);

}  // namespace perfsift::symbols
