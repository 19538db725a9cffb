// Whether the touches of one line show that threads fought over it. Each judge sets their `conflict`, and
// returns how many of them are evidence. With none, the line is not contended.
#pragma once

#include "sharing/touches.h"

namespace perfsift::sharing {

// When each thread was on a CPU, as far as its samples show.
class Activity {
 public:
  Activity(const profile::Profile& profile, profile::EventId event, const Workers& workers);

  bool was_running(int32_t tid, uint64_t time) const;

 private:
  struct ThreadTimes {
    std::vector<uint64_t> times;
    uint64_t longest_gap = 0;  // between two samples of a thread that ran throughout
  };

  HashMap<int32_t, ThreadTimes> threads_;
};

// Both take the touches in order of time.
size_t judge_by_times(std::span<Touch> touches, const Activity& activity);
size_t judge_by_hitm(std::span<Touch> touches, uint32_t line_size);

}  // namespace perfsift::sharing
