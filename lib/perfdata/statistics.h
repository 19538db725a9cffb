#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "perfdata/format.h"

namespace perfsift::perfdata {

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

}  // namespace perfsift::perfdata
