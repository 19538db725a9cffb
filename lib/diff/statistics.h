#pragma once

// Judges one row from its cost in each run. docs/ci.md explains the method.

#include <span>
#include <string_view>

#include "profile/profile.h"

namespace perfsift::diff {

// One row in one run.
struct Measurement {
  double value = 0;
  double sampling_variance = 0;
  // How far off `value` may be either way, since missing samples could have been anywhere.
  double may_be_less_by = 0;
  double may_be_more_by = 0;
};

// What a run's rows have in common.
struct Sampling {
  double missing_per_kept() const { return lost_per_kept + throttled_per_kept; }

  profile::Cost total;
  double lost_per_kept = 0;
  bool is_exact = false;          // every event was recorded
  double throttled_per_kept = 0;  // only an estimate, which may be half of the truth
  // The samples are stretches of time, which add up to the whole even where records were lost.
  bool is_measured = false;
};

// With `as_share`, in percent of the total.
Measurement measure_row(profile::Cost cost, const Sampling& run, bool as_share);

// The mean of each side, and the bounds of the new one less the base.
struct Estimate {
  double change() const { return after - before; }

  double before = 0;
  double after = 0;
  double low = 0;
  double high = 0;
  double low_if_whole = 0;  // what `low` would be if missing samples were known to be like the rest
};

// With fewer runs in all, their variance says next to nothing.
constexpr size_t least_runs_for_variance = 4;
// The standard deviation between runs, relative to their mean, that is then assumed.
constexpr double assumed_deviation = 0.1;

// The true change lies outside the bounds with probability `error_rate`. Neither side is empty.
Estimate estimate_change(std::span<const Measurement> before, std::span<const Measurement> after,
                         double error_rate);

enum class Verdict : uint8_t { Slower, Faster, Inconclusive, Unchanged };
std::string_view name_of(Verdict verdict);

// A change under `margin` is of no interest.
Verdict judge(const Estimate& estimate, double margin);

}  // namespace perfsift::diff
