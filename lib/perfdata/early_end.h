#pragma once

#include <optional>
#include <string>

#include "perfdata/open.h"

namespace perfsift::perfdata {

// Tells whether a pipe or a --threads folder ends early. Unlike a file, neither states its size.
//
// perf closes each pass over its buffers with a FINISHED_ROUND record, so a pipe is cut if samples follow
// the last one. A pipe that is cut right after such a record looks whole. A folder has one file for each
// buffer, and its ID_INDEX record lists the buffers.
class EarlyEndCheck {
 public:
  void note_sample(EventId event) { last_in_round_ = event; }
  // Any record but a sample. Throws Error for a damaged one.
  void note(const Record& record, std::endian order);

  // Call it once all records are in. `latest` is the greatest time among them.
  std::optional<std::string> finding(const OpenedRecording& recording, uint64_t latest) const;

 private:
  bool ends_within_a_round(const Header& header) const;

  EventId last_in_round_;
  bool has_compressed_in_round_ = false;
  bool has_finished_init_ = false;
  bool has_injected_jit_code_ = false;
  bool has_rounds_ = false;
  bool rounds_follow_samples_ = false;
  uint64_t buffers_ = 0;
};

}  // namespace perfsift::perfdata
