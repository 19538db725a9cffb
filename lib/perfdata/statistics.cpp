#include "perfdata/statistics.h"

namespace perfsift::perfdata {

uint64_t Statistics::lost_samples(EventId event) const {
  const PerEvent& own = events[event.index()];
  const uint64_t unassigned = lost_samples() - lost_by_events;
  if (unassigned == 0) return own.lost;

  // Rounding the running total, and not each share, keeps the sum exact.
  uint64_t before = 0;
  uint64_t all = 0;
  for (const PerEvent& each : events) {
    if (&each == &own) before = all;
    all += each.samples;
  }
  if (all == 0) return own.lost + (event.index() == 0 ? unassigned : 0);
  const auto share = [&](uint64_t samples) {
    return static_cast<uint64_t>(__uint128_t{unassigned} * samples / all);
  };
  return own.lost + share(before + own.samples) - share(before);
}

}  // namespace perfsift::perfdata
