#pragma once

#include <vector>

#include "perfdata/change.h"
#include "perfdata/source.h"

namespace perfsift::perfdata {

class SampleIndex;

// What becomes of context-switch records. They may outnumber the samples, and as changes they cost ten times
// as much: each is copied, sorted, and ends a run. The other two ways leave them in the runs.
enum class Switches : uint8_t {
  AsChanges,
  Skipped,
  AmongSamples,  // as a SampleRef without an event; a few may come as changes all the same
};

// Sample records that lie one after another, and in time order.
struct SortedRun {
  Moment start;  // a sample that seems older came late, and counts as of this time
  uint64_t last_time = 0;
  Bytes records;
  Block block;
  uint32_t work = 0;  // about the bytes that will be looked at
  // For a counter that was read with another event's sample: its event and its increase.
  EventId counted_event;
  uint64_t increase = 0;

  // Of a larger record, most is never looked at.
  static constexpr size_t most_work_in_record = 1024;
  bool has_large_records() const { return work < records.size(); }
};

// The samples from one moment up to another: one thread's piece of work.
struct Window {
  Moment from;
  Moment until;
  std::vector<uint32_t> runs;  // those of the batch that reach into it
};

enum class SampleOrder : uint8_t { Any, ByTime };

// All that happened in one span of time. Each batch starts where the one before ended.
struct Batch {
  // Replaces `samples`. Threads may call it at once.
  void find_samples(const Window& window, SampleOrder order, std::vector<SampleRef>& samples) const;
  std::span<const Change> changes_in(const Window& window) const;

  std::vector<Change> changes;  // in order
  std::vector<Window> windows;  // in order, and never none
  std::vector<SortedRun> runs;
  bool has_met_kernel_samples = false;  // in this batch, before it or a little after it
  const SampleIndex* index = nullptr;
  Switches switches = Switches::AsChanges;
};

// In units of SortedRun::work.
struct BatchSize {
  size_t window = 128 << 10;
  size_t batch = 4 << 20;
};

}  // namespace perfsift::perfdata
