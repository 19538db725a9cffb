#pragma once

#include "profile/profile.h"

namespace perfsift::sharing {

// When each thread was on a CPU, as far as its samples show. It is made before any filter of code or data,
// which would leave holes in that.
class Activity {
 public:
  // Between two samples of a thread.
  struct Stretch {
    enum class State : uint8_t {
      Away,
      Around,   // it may have been in the kernel, or asleep for a moment
      Running,  // it had a CPU throughout
    };
    State state = State::Away;
    uint64_t end = 0;
  };

  Activity(const profile::Profile& profile, const Workers& workers);

  // The thread has samples of the event.
  Stretch at(profile::EventId event, int32_t tid, uint64_t time) const;
  // The longest time between two samples of the event's busiest thread while it runs.
  uint64_t running_gap(profile::EventId event) const;

 private:
  struct ThreadTimes {
    std::vector<uint64_t> times;
    uint64_t running_gap = 0;  // the longest between two samples of a thread that ran throughout
  };

  HashMap<std::pair<profile::EventId, int32_t>, ThreadTimes> threads_;
};

// The lower median, or 0. It reorders the gaps.
uint64_t median_gap(std::vector<uint64_t>& gaps);

}  // namespace perfsift::sharing
