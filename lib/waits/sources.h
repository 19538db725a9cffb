#pragma once

#include <memory>
#include <vector>

#include "perfdata/trace_format.h"
#include "perfdata/tracepoints.h"
#include "profile/sample_filter.h"

namespace perfsift::waits {

// What one event's samples tell.
struct Source {
  enum class Role : uint8_t {
    None,
    Running,     // where the thread was running
    Switch,      // it is leaving its CPU
    Waking,      // it, or an interrupt, wakes a thread
    Futex,       // it calls futex()
    OffCpuTime,  // a whole wait, from perf record --off-cpu
  };

  Role role = Role::None;
  bool gives_stack = false;  // of the events at a switch, one does
  // The tracepoint's fields, where the recording has them.
  const perfdata::TraceField* subject = nullptr;  // the next thread, the woken one, or the futex
  const perfdata::TraceField* state = nullptr;
};

// What a recording tells about its threads' time, and through which events.
class Sources {
 public:
  // Running time goes by the first event that suits best, of those that `filter` keeps if any of them suits.
  Sources(const perfdata::Header& header, const profile::SampleFilter& filter);

  const Source& operator[](perfdata::EventId event) const { return by_event_[event.index()]; }
  bool has(Source::Role role) const;
  // Whether it can be told when threads come back to a CPU.
  bool has_switches() const { return has_switch_records || follows_cpus; }

  bool has_switch_records = false;
  // Without those records: sched_switch names the next thread, and may have been recorded on whole CPUs.
  bool follows_cpus = false;
  bool has_lock_addresses = false;
  bool has_timer = false;  // the periods of running samples are nanoseconds
  // The most running time that one sample is taken to stand for, in nanoseconds.
  uint64_t sample_reach = 0;

 private:
  void choose_running_events(const perfdata::Header& header, const profile::SampleFilter& filter);

  perfdata::Tracepoints tracepoints_;
  std::vector<Source> by_event_;
};

// Whether its samples are context switches, which a report without a measure can only count.
bool counts_switches(const perfdata::Event& event);
// Whether it was recorded for the sake of its waits: it has their times and their stacks.
bool has_waits_with_stacks(const perfdata::Header& header);

}  // namespace perfsift::waits
