#pragma once

#include <memory>
#include <string>
#include <vector>

#include "perfdata/batch.h"
#include "perfdata/header.h"
#include "perfdata/statistics.h"

namespace perfsift::perfdata {

class Scanner;

// Reads a recording once, from start to end, in memory that does not grow with it.
class Reader {
 public:
  // Throws Error if `path` (see open_recording) is no recording.
  explicit Reader(const std::string& path);
  ~Reader();

  // It does not change after construction, except that next() may add build ids.
  const Header& header() const;

  // Before the first batch. The default is AsChanges.
  void set_switches(Switches switches);

  // Replaces the contents of `batch`, while other threads may use other batches. False at the end.
  bool next(Batch& batch, BatchSize size = {});

  // Whether next() may wait for a writer.
  bool is_live() const;
  // From 0 to 1; empty for a pipe.
  std::optional<double> progress() const;
  Statistics statistics() const;
  // What is wrong with the recording, a sentence each. It is complete once next() has returned false.
  std::vector<std::string> damage() const;

 private:
  std::unique_ptr<Scanner> scanner_;
};

}  // namespace perfsift::perfdata
