#include "perfdata/throttle_tracker.h"

#include <cmath>
#include <utility>

namespace perfsift::perfdata {
namespace {

constexpr uint64_t longest_tick = 10'500'000;  // CONFIG_HZ=100, and some jitter

}  // namespace

void ThrottleTracker::add(const Edge& edge) {
  Totals& totals = totals_[edge.event];
  if (edge.stops) ++totals.pauses;
  const auto [last, last_round] = std::exchange(last_by_stream_[edge.stream], {edge, round_});
  const uint64_t elapsed = edge.time - last.time;
  if (last.event != edge.event || last.stops == edge.stops || elapsed > longest_tick) return;
  if (last.stops) {
    ++totals.timed_pauses;
    totals.timed_nanoseconds += elapsed;
  } else if (last_round == round_) {  // otherwise the samples of other CPUs lie between the two
    totals.burst_samples += edge.samples_so_far - last.samples_so_far;
    totals.burst_nanoseconds += elapsed;
  }
}

Throttling ThrottleTracker::total(EventId id, const Event& event) const {
  const auto found = totals_.find(id);
  if (found == totals_.end()) return {};
  const Totals& totals = found->second;
  const auto ratio = [](uint64_t part, uint64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  };
  const double nanoseconds =
      ratio(totals.timed_nanoseconds, totals.timed_pauses) * static_cast<double>(totals.pauses);
  // No kernel samples faster than this, whatever a damaged file asks for.
  constexpr double highest_rate = 1e-3;
  const double samples_per_nanosecond =
      std::min(highest_rate, event.has_frequency() ? ratio(event.period_or_frequency, 1'000'000'000)
                             : event.is_timer()    ? ratio(1, event.period_or_frequency)
                                                   : ratio(totals.burst_samples, totals.burst_nanoseconds));
  return {totals.pauses, static_cast<uint64_t>(nanoseconds),
          static_cast<uint64_t>(std::llround(nanoseconds * samples_per_nanosecond))};
}

}  // namespace perfsift::perfdata
