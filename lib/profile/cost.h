#pragma once

#include <compare>
#include <cstdint>

namespace perfsift::profile {

struct Cost {
  uint64_t period = 0;  // the sum of the profile's metric, which by default is the period
  uint64_t samples = 0;

  Cost& operator+=(const Cost& other) {
    period += other.period;
    samples += other.samples;
    return *this;
  }
  Cost operator-(const Cost& other) const { return {period - other.period, samples - other.samples}; }
  auto operator<=>(const Cost&) const = default;
};

// `part` of `whole` by period; 0 when there is none.
inline double percent_of(Cost part, Cost whole) {
  return whole.period == 0 ? 0 : 100 * static_cast<double>(part.period) / static_cast<double>(whole.period);
}

}  // namespace perfsift::profile
