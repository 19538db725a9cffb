#pragma once

#include <memory>
#include <vector>

#include "perfdata/batch.h"

namespace perfsift::perfdata {

// Holds records back until none that is older can come. perf writes each CPU's buffer in turn, so a file
// is only roughly in order. Samples stay where they are, and only their runs are sorted.
class TimeQueue {
 public:
  // A record that comes after its time has passed takes effect at once.
  uint64_t place(uint64_t time) {
    time = std::max(time, horizon_);
    latest_ = std::max(latest_, time);
    return time;
  }

  // `record` is in `block`, and its time has been placed.
  void push_sample(Bytes record, const Block& block, uint64_t time) {
    if (record.data() != open_.records.data() + open_.records.size() || time < open_.last_time ||
        open_.work >= run_work || block != open_.block) [[unlikely]]
      open_run(record, block, time);
    open_.records = {open_.records.data(), open_.records.size() + record.size()};
    open_.last_time = time;
    open_.work += work_of(record);
  }
  // As a run of its own. See SortedRun for the last two.
  void push_lone_sample(Bytes record, const Block& block, uint64_t time, EventId counted_event,
                        uint64_t increase);
  void push_change(Change change, uint64_t time);

  static uint32_t work_of(Bytes record) {
    return static_cast<uint32_t>(std::min<size_t>(record.size(), SortedRun::most_work_in_record));
  }

  uint64_t latest() const { return latest_; }
  size_t run_count() const { return waiting_.size(); }
  size_t own_bytes() const { return waiting_.size() * sizeof(SortedRun) + changes_.size() * sizeof(Change); }
  // Promises that all records up to `time` have been pushed.
  void advance(uint64_t time);
  uint64_t horizon() const { return horizon_; }
  // Whether a batch up to `time` would have anything in it.
  bool has_any_until(uint64_t time);

  // Fills `batch` with what comes next, up to `time` at most. `prepare` sees each run once, before its use.
  void take(uint64_t time, BatchSize size, Batch& batch, FunctionRef<void(SortedRun&)> prepare);

 private:
  // A heap moves its items often, and a change is large.
  struct PendingChange {
    Moment moment;
    std::unique_ptr<Change> change;
  };

  static constexpr uint32_t run_work = 8 << 10;

  void open_run(Bytes record, const Block& block, uint64_t time);
  void close_run();
  Moment end_of(uint64_t time) const { return std::max(taken_until_, Moment{time, sequence_}); }

  SortedRun open_;
  std::vector<SortedRun> waiting_;      // a heap, by start
  std::vector<SortedRun> begun_;        // partly taken
  std::vector<PendingChange> changes_;  // a heap, by moment
  Moment taken_until_;
  uint64_t sequence_ = 1;
  uint64_t horizon_ = 0;
  uint64_t latest_ = 0;
};

}  // namespace perfsift::perfdata
