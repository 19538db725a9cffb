#pragma once

#include <string>
#include <vector>

#include "perfdata/header.h"
#include "perfdata/record_stream.h"
#include "perfdata/statistics.h"

namespace perfsift::perfdata {

struct OpenedRecording {
  Header header;  // of a pipe, only the byte order so far
  // The main stream, and for `perf record --threads` one more for each of its buffers.
  std::vector<RecordStream> streams;
  uint64_t record_bytes = 0;  // 0 when unknown
  bool is_live = false;       // reading may wait for a writer, and cannot be done twice
  bool has_pipe_format = false;
  // For --threads: the N of each data.N, in order, which is also that of the streams after the first.
  std::vector<unsigned> buffer_files;
  std::vector<std::string> damage;  // of a pack, all that the recording had
  Statistics left_out;              // of a pack
};

// `path` is a file, a pack, a pipe, a folder of perf's, or "-". Errors start with display_name(path).
OpenedRecording open_recording(const std::string& path);
std::string display_name(const std::string& path);

}  // namespace perfsift::perfdata
