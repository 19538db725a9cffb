#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "perfdata/event.h"

namespace perfsift::perfdata {

// When an event samples too fast, the kernel stops it until its next tick.
struct Throttling {
  uint64_t count = 0;
  uint64_t nanoseconds = 0;
  uint64_t missed_samples = 0;  // an estimate of those that this time would have had
};

// What an event had counted in a thread when that ended. perf record -s asks for it.
struct ThreadCount {
  uint64_t time = 0;
  int32_t pid = 0;
  int32_t tid = 0;
  EventId event;
  uint64_t count = 0;
};

// Figures about the records read so far.
struct Statistics {
  struct PerEvent {
    uint64_t samples = 0;
    uint64_t lost = 0;  // only those that LOST_SAMPLES records put down to this event
    Throttling throttling;
  };
  // The kernel reports a loss as it happens, and newer perfs repeat the total at the end.
  uint64_t lost_samples() const { return std::max(lost_in_buffers, lost_by_events); }
  // The event's part of the above. Events share their buffers, so a loss that no record puts down to one
  // event is divided in proportion to their samples.
  uint64_t lost_samples(EventId event) const;

  std::map<RecordType, uint64_t> records;
  std::vector<PerEvent> events;
  uint64_t lost_in_buffers = 0;
  uint64_t lost_by_events = 0;
  uint64_t damaged_records = 0;
  std::string first_damaged_record;  // its type, place and fault, where those are known
  std::vector<ThreadCount> thread_counts;
  uint64_t trace_bytes = 0;  // hardware trace that was skipped
};

}  // namespace perfsift::perfdata
