// A row's cost varies between runs because the machine does, and because samples are a random draw. Welch's t
// interval on the runs' costs covers both, but a few runs can agree by luck, so the interval is never
// narrower than the draw alone would make it. Samples that a run lacks are no noise but an unknown: the
// bounds move apart by what those could have added to the row.

#include "diff/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>

namespace perfsift::diff {
namespace {

// Runs of one program differ by about this much on a quiet machine.
constexpr double quiet_deviation = 0.01;

// In nanoseconds: no usual timer's samples are further apart. A longer stretch is a wait, and is no random
// draw.
constexpr double longest_sample = 11e6;

double square(double number) { return number * number; }

struct SideSummary {
  explicit SideSummary(std::span<const Measurement> runs) : count(static_cast<double>(runs.size())) {
    for (const Measurement& run : runs) {
      mean.value += run.value;
      mean.sampling_variance += run.sampling_variance / count;
      mean.may_be_less_by += run.may_be_less_by / count;
      mean.may_be_more_by += run.may_be_more_by / count;
    }
    mean.value /= count;
    if (runs.size() == 1) return;
    for (const Measurement& run : runs) variance += square(run.value - mean.value) / (count - 1);
  }

  double variance_of_mean() const { return variance / count; }

  double count;
  Measurement mean;
  double variance = 0;
};

// Welch and Satterthwaite's.
double degrees_of_freedom(const SideSummary& a, const SideSummary& b) {
  if (a.count == 1 || b.count == 1) return a.count + b.count - 2;
  return square(a.variance_of_mean() + b.variance_of_mean()) /
         (square(a.variance_of_mean()) / (a.count - 1) + square(b.variance_of_mean()) / (b.count - 1));
}

double half_width(SideSummary before, SideSummary after, double error_rate) {
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>,
                                               boost::math::policies::digits10<7>>;
  const double tail = std::max(error_rate / 2, 1e-15);
  const double normal_bound = -quantile(boost::math::normal_distribution<double, Policy>(), tail);
  const auto standard_error = [&] { return std::sqrt(before.variance_of_mean() + after.variance_of_mean()); };
  if (before.count + after.count < least_runs_for_variance) {
    for (SideSummary* side : {&before, &after})
      side->variance = std::max(side->variance,
                                side->mean.sampling_variance + square(assumed_deviation * side->mean.value));
    return normal_bound * standard_error();
  }
  // A lone run is taken to vary as those of the other side do, and more if it costs more.
  for (const auto& [lone, other] : {std::pair{&before, &after}, {&after, &before}})
    if (lone->count == 1 && other->mean.value > 0)
      lone->variance = other->variance * std::max(1.0, lone->mean.value / other->mean.value);
  // A few runs may agree by luck, so the bounds are no closer than sampling alone would put them.
  const double by_sampling = normal_bound * std::sqrt(before.mean.sampling_variance / before.count +
                                                      after.mean.sampling_variance / after.count);
  if (standard_error() == 0) return by_sampling;
  const boost::math::students_t_distribution<double, Policy> distribution(degrees_of_freedom(before, after));
  return std::max(by_sampling, -quantile(distribution, tail) * standard_error());
}

}  // namespace

Measurement measure_row(profile::Cost cost, const Sampling& run, bool as_share) {
  if (run.total.period == 0 || run.total.samples == 0) return {};
  const auto total = static_cast<double>(run.total.period);
  const auto period = static_cast<double>(cost.period);
  const double rest = std::max(0.0, 1 - period / total);
  const auto mean_sample = [&](profile::Cost of) {
    const double mean =
        static_cast<double>(of.period) / static_cast<double>(std::max<uint64_t>(of.samples, 1));
    return run.is_measured && mean > longest_sample ? 0 : mean;
  };
  const double by_counting = period * mean_sample(cost);
  // With one sample more: a row that has none may have had bad luck.
  const double binomial = by_counting * rest + square(mean_sample(run.total));
  // The binomial variance takes the total as fixed, so it is near zero for the total and for a row that is
  // most of it. Costs, unlike shares, therefore get a floor.
  const double variance =
      as_share ? binomial : std::max(binomial, std::min(by_counting, square(quiet_deviation * period)));
  const double whole = run.is_measured ? 1 : 1 + run.missing_per_kept();
  const double scale = as_share ? 100 / total / whole : 1;
  return {
      .value = period * whole * scale,
      .sampling_variance = run.is_exact ? 0 : variance * square(whole * scale),
      .may_be_less_by = period * run.missing_per_kept() * scale,
      .may_be_more_by = (total * rest * run.missing_per_kept() + period * run.throttled_per_kept) * scale};
}

Estimate estimate_change(std::span<const Measurement> before, std::span<const Measurement> after,
                         double error_rate) {
  const SideSummary old_side(before);
  const SideSummary new_side(after);
  const double change = new_side.mean.value - old_side.mean.value;
  const double width = half_width(old_side, new_side, error_rate);
  const double low = change - width - new_side.mean.may_be_less_by - old_side.mean.may_be_more_by;
  const double high = change + width + new_side.mean.may_be_more_by + old_side.mean.may_be_less_by;
  return {old_side.mean.value, new_side.mean.value, low, high, change - width};
}

std::string_view name_of(Verdict verdict) {
  static constexpr std::string_view names[] = {"slower", "faster", "inconclusive", "unchanged"};
  return names[static_cast<size_t>(verdict)];
}

Verdict judge(const Estimate& estimate, double margin) {
  if (estimate.low > 0 && estimate.change() >= margin) return Verdict::Slower;
  if (estimate.high < 0 && estimate.change() <= -margin) return Verdict::Faster;
  return estimate.low >= -margin && estimate.high <= margin ? Verdict::Unchanged : Verdict::Inconclusive;
}

}  // namespace perfsift::diff
