#pragma once

#include "base/hash.h"
#include "perfdata/statistics.h"

namespace perfsift::perfdata {

// Pairs THROTTLE with UNTHROTTLE records, and estimates how many samples fell between them.
//
// A throttled event restarts at the next tick of its CPU, or when its task next runs. So a pause that is
// longer than any tick was mostly spent off the CPU, where there was nothing to sample. It counts as one of
// average length, and so does a pause that never ends.
class ThrottleTracker {
 public:
  struct Edge {
    bool stops = false;
    EventId event;
    uint64_t stream = 0;  // one event on one CPU or task
    uint64_t time = 0;
    uint64_t samples_so_far = 0;  // of the event, in the order of the file
  };

  void add(const Edge& edge);
  // What comes next is from another pass over the buffers.
  void end_round() { ++round_; }
  Throttling total(EventId id, const Event& event) const;

 private:
  struct Totals {
    uint64_t pauses = 0;
    uint64_t timed_pauses = 0;
    uint64_t timed_nanoseconds = 0;
    // From a restart to the next stop, which gives the rate that got the event throttled.
    uint64_t burst_samples = 0;
    uint64_t burst_nanoseconds = 0;
  };
  struct LastEdge {
    Edge edge;
    uint64_t round = 0;
  };

  HashMap<uint64_t, LastEdge> last_by_stream_;
  std::map<EventId, Totals> totals_;
  uint64_t round_ = 0;
};

}  // namespace perfsift::perfdata
