#pragma once

#include <algorithm>
#include <cstdint>

namespace perfsift::script {

// What a line's time counts from.
enum class TimeOrigin : uint8_t { Boot, FirstLine, PreviousLine };

// Turns the times of the lines that are written, all of them and in order, into those that they show.
class ShownTime {
 public:
  explicit ShownTime(TimeOrigin origin) : origin_(origin) {}

  uint64_t next(uint64_t time) {
    if (origin_ == TimeOrigin::Boot) return time;
    // The records that perf makes up have the time 0.
    if (start_ == 0) start_ = time;
    const uint64_t shown = time - std::min(time, start_);
    if (origin_ == TimeOrigin::PreviousLine) start_ += shown;
    return shown;
  }

 private:
  TimeOrigin origin_;
  uint64_t start_ = 0;
};

}  // namespace perfsift::script
