#pragma once

#include <memory>
#include <string>
#include <vector>

#include "perfdata/header.h"
#include "profile/coverage.h"
#include "profile/location.h"

namespace perfsift::datatype {
class Attribution;
}

namespace perfsift::profile {

using perfdata::EventId;
using ContextId = Id<struct Context>;
using StackId = Id<struct StackNode>;
using DetailId = Id<struct Detail>;
using TraceId = Id<struct Trace>;

struct Cost {
  uint64_t period = 0;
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

// What a profile tells apart besides event, command name and location. Each costs time and memory.
struct Dimensions {
  bool symbols = false;  // fills Profile::places
  bool threads = false;
  bool cpus = false;
  bool times = false;
  bool timeline = false;  // an entry for each sample, with its time
  bool cgroups = false;
  bool stacks = false;
  bool branches = false;  // an entry for each branch, with a cost of 1, in place of one for each sample
  bool weights = false;
  bool data_addresses = false;
  bool data_sources = false;
  bool traces = false;
  bool debug_info = false;  // only says that its lack is worth a warning
  bool data_types = false;  // datatype::load() fills Profile::accesses

  Dimensions& operator|=(const Dimensions& other);
};

// Which instruction has the cost of a sample. Auto is Previous for imprecise events, and None for the others.
enum class Skid : uint8_t { None, Auto, Previous };
std::string_view name_of(Skid skid);

// Who was running. Members outside the profile's dimensions have their defaults.
struct Context {
  EventId event;
  std::string comm;  // at the time of the sample
  int32_t pid = -1;
  int32_t tid = -1;
  std::string thread_name;  // the last one it had
  std::string process_name;
  int32_t cpu = -1;
  uint64_t time = 0;  // rounded down to the time quantum
  std::string cgroup;
};

// A frame and, through `caller`, all frames outside it. A node comes after its caller in Profile::stacks.
struct StackNode {
  LocationId location;
  StackId caller;
};

// What a tracepoint said.
struct Trace {
  std::string text;
  std::vector<std::pair<std::string, std::string>>
      fields;  // those of LoadOptions that it has, with their values

  bool operator==(const Trace&) const = default;
};

// What only some recordings say about a sample.
struct Detail {
  LocationId data;
  LocationId branch_from;
  LocationId branch_to;
  uint64_t weight = 0;
  uint64_t data_source = 0;
  uint16_t instruction_latency = 0;
  uint16_t branch_cycles = 0;
  std::optional<bool> mispredicted;
  TraceId trace;

  bool operator==(const Detail&) const = default;
};

// The samples that have all this in common.
struct Entry {
  ContextId context;
  LocationId location;  // the sampled instruction
  StackId stack;        // innermost frame, which is usually `location` again; none without a call chain
  DetailId detail;      // may be none
  Cost cost;
  uint64_t time = 0;  // only in a timeline
};

struct EventProfile {
  perfdata::Event event;  // its group_leader is an index into Profile::events
  Cost sampled;           // all samples in the chosen time and CPUs
  Cost total;             // the same in the unit of the entries: what 100% is
};

// Recordings, summed up. Locations are distinct and in a fixed order. Contexts, stacks, details, traces and
// entries are in an order that varies from run to run, and equal ones may repeat: sum them by value, and let
// no output depend on their ids.
struct Profile {
  struct Source {
    std::shared_ptr<const Session> session;  // owns the binaries
    Coverage coverage;
  };

  const EventProfile& operator[](EventId id) const { return events[id.index()]; }
  const Context& operator[](ContextId id) const { return contexts[id.index()]; }
  const Location& operator[](LocationId id) const { return locations[id.index()]; }
  const StackNode& operator[](StackId id) const { return stacks[id.index()]; }
  const Detail& operator[](DetailId id) const { return details[id.index()]; }
  const Trace& operator[](TraceId id) const { return traces[id.index()]; }
  const Place& place(LocationId id) const { return places[id.index()]; }

  // Of the first recording.
  const perfdata::Header& header() const;
  uint64_t lost_samples() const;
  Coverage coverage() const;
  // What makes it incomplete: see describe_gaps(). Ask after the binaries have been used.
  std::vector<std::string> gaps() const;

  std::vector<Source> sources;
  Dimensions dimensions;
  Skid skid = Skid::None;
  std::vector<EventProfile> events;  // in the header's order, those without samples too
  std::vector<Context> contexts;
  std::vector<Location> locations;
  std::vector<Place> places;  // one for each location
  std::vector<StackNode> stacks;
  std::vector<Detail> details;
  std::vector<Trace> traces;
  std::vector<Entry> entries;
  std::shared_ptr<const datatype::Attribution> accesses;
};

}  // namespace perfsift::profile
