#pragma once

#include <deque>
#include <vector>

#include "perfdata/reader.h"

namespace perfsift::perfdata {

// Holds records back until none that is older can come. perf writes each CPU's buffer in turn, so a file
// is only roughly in order.
class TimeQueue {
 public:
  // A record that comes after its time has passed takes effect at once.
  uint64_t place(uint64_t time) {
    time = std::max(time, horizon_);
    latest_ = std::max(latest_, time);
    return time;
  }
  void push_sample(uint64_t placed_time, EventId event, EventId sampler, uint64_t period,
                   const uint8_t* record) {
    samples_.emplace_back(placed_time, change_count_, event, sampler, period, record);
  }
  void push_change(Change change, uint64_t placed_time);
  // Keeps the blocks until all that has been pushed so far is out.
  void hold(std::vector<Block> blocks);

  uint64_t latest() const { return latest_; }
  size_t sample_count() const { return samples_.size(); }
  // Promises that all records up to `time` have been pushed.
  void advance(uint64_t time) { horizon_ = std::max(horizon_, time); }
  uint64_t horizon() const { return horizon_; }

  // Moves all up to `time` into `batch`.
  void take(uint64_t time, SampleOrder order, Batch& batch);

 private:
  struct Held {
    uint64_t until;
    std::vector<Block> blocks;
  };

  std::vector<SampleRef> samples_;
  std::vector<Change> changes_;
  std::deque<Held> held_;
  uint32_t change_count_ = 0;
  uint64_t horizon_ = 0;
  uint64_t latest_ = 0;
};

}  // namespace perfsift::perfdata
