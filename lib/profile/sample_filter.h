#pragma once

#include <span>
#include <string>
#include <vector>
#include "perfdata/header.h"
#include "perfdata/sample.h"
#include "profile/filter_options.h"

namespace perfsift::profile {

// Whether `typed` is an event's recorded name, its canonical name, or that without ":u" or ":k".
bool is_called(std::string_view name, std::string_view canonical_name, std::string_view typed);

// Selects samples by event, time, CPU and thread.
class SampleFilter {
 public:
  // Throws Error for an option that cannot be understood, or that the recording at `path` cannot serve.
  SampleFilter(const FilterOptions& options, const perfdata::Header& header, const std::string& path);

  bool keeps_event(perfdata::EventId event) const { return events_.empty() || events_[event.index()]; }

  bool keeps_event_time_and_cpu(const perfdata::Stamp& stamp) const {
    return keeps_event(stamp.event) && keeps_time_and_cpu(stamp);
  }

  // As in perf, what these two leave out does not count toward 100%, and what keeps_task() leaves out does.
  bool keeps_time_and_cpu(const perfdata::Stamp& stamp) const {
    return (times_.empty() && cpus_.empty()) || is_in_ranges(stamp);
  }
  bool keeps_cpu(int32_t cpu) const;
  // Both ends are in each. Empty if all times are kept.
  std::span<const std::pair<uint64_t, uint64_t>> times() const { return times_; }
  bool keeps_every_task() const { return comms_.empty() && pids_.empty() && tids_.empty(); }
  bool keeps_task(int32_t pid, int32_t tid, std::string_view comm) const;

 private:
  using Range = std::pair<uint64_t, uint64_t>;  // both ends are in it

  bool is_in_ranges(const perfdata::Stamp& stamp) const;

  std::vector<bool> events_;
  std::vector<std::string> comms_;
  std::vector<Range> pids_;
  std::vector<Range> tids_;
  std::vector<Range> cpus_;
  std::vector<Range> times_;
};

}  // namespace perfsift::profile
