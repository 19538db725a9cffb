#pragma once

#include <string>
#include <vector>

#include "base/id.h"
#include "perfdata/format.h"

namespace perfsift::perfdata {

using EventId = Id<struct Event>;
constexpr size_t most_events = UINT16_MAX;

// Derived is no type of the kernel's: such an event's samples are worked out from the recorded ones.
enum class EventType : uint32_t {
  Hardware = 0,
  Software = 1,
  Tracepoint = 2,
  Cache = 3,
  Raw = 4,
  Breakpoint = 5,
  Derived = UINT32_MAX
};

// Where the fields of fixed size are in the body of a sample; `absent` for those it lacks.
struct SampleLayout {
  static constexpr uint8_t absent = 0xff;
  uint8_t id = absent;
  uint8_t ip = absent;
  uint8_t tid = absent;
  uint8_t time = absent;
  uint8_t addr = absent;
  uint8_t cpu = absent;
  uint8_t period = absent;
  uint8_t size = 0;
};

// One thing that was sampled: a perf_event_attr, and what the header adds to it.
struct Event {
  // `attr` may be of any version.
  Event(Bytes attr, std::endian order);

  bool has(uint64_t fields) const { return (sample_type & fields) != 0; }
  bool has_stack_copies() const { return has(field::regs_user) && has(field::stack_user); }
  // The branch stack holds the calls that have not returned (--call-graph lbr).
  bool has_branch_call_stack() const;
  bool has_call_chains() const {
    return has(field::callchain) || has_stack_copies() || has_branch_call_stack() || is_off_cpu_time();
  }
  bool has_branches() const { return has(field::branch_stack) && !has_branch_call_stack(); }
  // It exists only to carry maps and task changes.
  bool is_dummy() const;
  // A BPF program or perf itself writes its samples.
  bool is_bpf_output() const;
  // Of perf record --off-cpu: a sample is a wait, and its period is that wait's length in nanoseconds.
  bool is_off_cpu_time() const { return type == EventType::Software && name == "offcpu-time"; }
  bool records_context_switches() const { return flags.get(26) != 0; }
  // Its samples have the times that a process reads from CLOCK_MONOTONIC (perf record -k mono).
  bool has_monotonic_times() const { return has(field::time) && flags.get(25) != 0 && clock == 1; }
  // It follows a command that perf started, and not a running process or whole CPUs.
  bool starts_at_exec() const { return flags.get(12) != 0; }
  // period_or_frequency is samples a second.
  bool has_frequency() const { return flags.get(10) != 0; }
  // Its period is in nanoseconds.
  bool is_timer() const;
  // Not every PMU grants that; see profile::is_precise().
  bool asks_for_precision() const;
  bool excludes_user() const { return flags.get(4) != 0; }
  bool excludes_kernel() const { return flags.get(5) != 0; }
  bool excludes_user_frames() const { return flags.get(22) != 0; }  // from its recorded chains
  bool inherits() const { return flags.get(1) != 0; }
  // Records other than samples end in the sample's identifying fields.
  bool stamps_all_records() const { return flags.get(18) != 0; }
  // The name that perf would derive from the attributes.
  std::string derived_name() const;
  // The attributes as "type = 1, size = 144, ...".
  std::string describe() const;

  std::string name;
  std::string pmu;  // empty when unknown
  std::vector<uint64_t> ids;
  EventId group_leader;  // itself for a leader; none outside groups
  std::string group_name;
  bool has_branch_counters = false;  // if one event of a group asks for them, all its samples have them

  EventType type{};
  uint32_t attr_size = 0;
  uint64_t config = 0;
  uint64_t period_or_frequency = 0;
  uint64_t sample_type = 0;
  uint64_t read_format = 0;
  BitFields flags;
  uint64_t breakpoint_address = 0;
  uint64_t branch_sample_type = 0;
  uint64_t user_register_mask = 0;
  uint32_t stack_copy_size = 0;
  int32_t clock = 0;
  uint64_t interrupt_register_mask = 0;
  uint16_t max_stack = 0;
  SampleLayout layout;
};

}  // namespace perfsift::perfdata
