#pragma once

#include <algorithm>
#include <vector>

#include "perfdata/sample.h"

namespace perfsift::profile {

using perfdata::Moment;

// The moments from `from` up to, but without, `until`.
struct Interval {
  Moment from;
  Moment until = Moment::never();

  bool contains(const Moment& moment) const {
    return (from.time < moment.time && moment.time < until.time) || (from <= moment && moment < until);
  }
};

// The values that something had over time.
template <class T>
class Timeline {
 public:
  // Moments must not go back. Values that ended before `oldest_needed` are dropped.
  void set(Moment from, T value, Moment oldest_needed) {
    if (const auto next = after(oldest_needed); next != steps_.begin())
      steps_.erase(steps_.begin(), next - 1);
    steps_.push_back({from, std::move(value)});
  }

  // Null before the first value. Narrows `valid` to the moments that have the same answer.
  const T* at(Moment moment, Interval& valid) const {
    const auto next = after(moment);
    if (next != steps_.end()) valid.until = std::min(valid.until, next->from);
    if (next == steps_.begin()) return nullptr;
    valid.from = std::max(valid.from, next[-1].from);
    return &next[-1].value;
  }

  const T* latest() const { return steps_.empty() ? nullptr : &steps_.back().value; }

 private:
  struct Step {
    Moment from;
    T value;
  };

  auto after(Moment moment) const { return std::ranges::upper_bound(steps_, moment, {}, &Step::from); }

  std::vector<Step> steps_;
};

}  // namespace perfsift::profile
