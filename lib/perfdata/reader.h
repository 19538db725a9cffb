#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "perfdata/change.h"
#include "perfdata/header.h"
#include "perfdata/source.h"

namespace perfsift::perfdata {

// All that happened in one span of time. Each batch is later than the one before.
struct Batch {
  uint64_t horizon = 0;         // no later batch has anything older
  std::vector<Change> changes;  // in order
  std::vector<SampleRef> samples;
  std::vector<Block> blocks;  // what the samples point into
};

enum class SampleOrder : uint8_t { Any, ByTime };

// Figures about the records read so far.
struct Statistics {
  struct PerEvent {
    uint64_t samples = 0;
    uint64_t lost = 0;
  };
  // The kernel reports a loss as it happens, and newer perfs repeat the total at the end.
  uint64_t lost_samples() const { return std::max(lost_in_buffers, lost_by_events); }

  std::map<RecordType, uint64_t> records;
  std::vector<PerEvent> events;
  uint64_t lost_in_buffers = 0;
  uint64_t lost_by_events = 0;
  uint64_t damaged_records = 0;
  uint64_t trace_bytes = 0;  // hardware trace that was skipped
};

// Reads a recording once, from start to end, in memory that does not grow with it.
class Reader {
 public:
  // Throws Error if `path` (see open_recording) is no recording.
  explicit Reader(const std::string& path);
  ~Reader();

  // It does not change after construction, except that next() may add build ids.
  const Header& header() const;
  // The input is a pipe.
  bool is_live() const;

  // Replaces the contents of `batch`. False once the recording has ended.
  bool next(Batch& batch, SampleOrder order);

  // From 0 to 1; empty for a pipe.
  std::optional<double> progress() const;
  Statistics statistics() const;
  // What is wrong with the recording, a sentence each.
  std::vector<std::string> damage() const;

 private:
  class Scanner;
  std::unique_ptr<Scanner> scanner_;
};

}  // namespace perfsift::perfdata
