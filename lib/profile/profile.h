#pragma once

#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

#include "perfdata/header.h"
#include "profile/attribute.h"
#include "profile/cost.h"
#include "profile/coverage.h"
#include "profile/frames.h"
#include "profile/location.h"

namespace perfsift::profile {

using StackId = Id<struct StackNode>;

// Which instruction has the cost of a sample. Auto is Previous for imprecise events, and None for the others.
enum class Skid : uint8_t { None, Auto, Previous };

std::string_view name_of(Skid skid);

// A frame and, through `caller`, all frames outside it. A node comes after its caller in Profile::stacks.
struct StackNode {
  LocationId location;
  StackId caller;

  bool operator==(const StackNode&) const = default;
};

// The samples that have all this in common.
struct Entry {
  EventId event;
  AttributeSetId attributes;
  LocationId location;  // the sampled instruction
  StackId stack;        // innermost frame, which is usually `location` again; none without a call chain
  Cost cost;
};

constexpr std::string_view nanoseconds = "nanoseconds";

struct EventProfile {
  bool is_time() const { return unit == nanoseconds; }

  perfdata::Event event;  // its group_leader is an index into Profile::events
  std::string unit;       // of the entries' costs
  bool is_chosen = true;  // by --event
  Cost sampled;           // all samples in the chosen time and CPUs, by their periods
  Cost total;             // the same in the unit of the entries: what 100% is
  // In the whole recordings, an estimate of those that the kernel did not take.
  uint64_t throttled_samples = 0;
};

// One metric besides the cost.
struct MetricSums {
  std::string name;
  std::vector<uint64_t> by_entry;
};

// Recordings, summed up. Locations are in a fixed order, and distinct but for those that data types split.
// Attribute sets, stacks and entries are in an order that varies from run to run, and equal ones may repeat:
// sum them by value, and let no output depend on their ids.
struct Profile {
  struct Source {
    std::shared_ptr<const Session> session;  // owns the binaries
    Coverage coverage;
  };

  const EventProfile& operator[](EventId id) const { return events[id.index()]; }
  const Location& operator[](LocationId id) const { return locations[id.index()]; }
  const StackNode& operator[](StackId id) const { return stacks[id.index()]; }
  const Place& place(LocationId id) const { return places[id.index()]; }

  // Null unless the profile was loaded with it.
  const AttributeValues* values_of(const Attribute& attribute) const;
  const MetricSums* sums_of(std::string_view metric) const;

  // What a pass of a higher layer has found out, by its type; null if that pass did not run.
  template <class Result>
  const Result* result() const {
    const auto found = results.find(typeid(Result));
    return found != results.end() ? static_cast<const Result*>(found->second.get()) : nullptr;
  }

  void keep_entries(FunctionRef<bool(const Entry&)> keeps);

  // Of the first recording.
  const perfdata::Header& header() const;

  uint64_t lost_samples() const;
  std::vector<uint64_t> samples_by_location() const;
  bool has_call_chains() const;

  // What makes it incomplete: see describe_gaps(). Ask after the binaries have been used.
  std::vector<std::string> gaps() const;

  std::vector<Source> sources;
  bool has_stacks = false;
  DebugNeed debug_need = DebugNeed::None;
  Skid skid = Skid::None;
  std::vector<EventProfile> events;  // in the header's order, those without samples too
  size_t attribute_set_count = 0;
  std::vector<AttributeValues> attributes;
  std::vector<Location> locations;
  std::vector<Place> places;  // one for each location
  std::vector<StackNode> stacks;
  std::vector<Entry> entries;
  std::vector<MetricSums> metrics;

  // Filled by passes.
  FrameTable frames;
  std::vector<FrameId> parents;  // by stack: its innermost frame that --parent matches
  std::map<std::type_index, std::shared_ptr<const void>> results;
  std::vector<std::string> warnings;
};

// Reads debug information unless the frame has its line already.
inline dwarf::SourceLine line_of(const Frame& frame, const Profile& profile) {
  return frame.line(profile[frame.location], profile.place(frame.location));
}

inline FunctionUse function_of(const Frame& frame, const Profile& profile) {
  return frame.function(profile[frame.location], profile.place(frame.location));
}

}  // namespace perfsift::profile
