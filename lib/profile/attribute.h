#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "perfdata/sample.h"
#include "profile/datum.h"

namespace perfsift::profile {

class Resolver;
class Session;
struct TaskState;

// A sample, as attributes and metrics read it.
struct SampleView {
  const perfdata::Sample& sample;
  const TaskState& task;
  const Session& session;
  Resolver& resolver;                        // which has this sample in hand
  const perfdata::Branch* branch = nullptr;  // where each branch counts in place of its sample
};

// What a recording must hold for an attribute or a metric.
struct Requirement {
  // A sample field that perf does not have, and the samples of an ordered stage do.
  static constexpr uint64_t stage = uint64_t{1} << 63;

  bool is_met_by(std::span<const perfdata::Event> events) const;
  // What follows "needs" in a message.
  std::string describe() const;

  uint64_t sample_fields = 0;      // some event must have one of them
  std::string_view record_option;  // which makes perf record add it
};

struct NamedNumber {
  uint64_t number = 0;
  std::string name;
};

// Something that tells samples apart besides their event and their code. It has one of four readers,
// which are called from several threads at once, or none if only an ordered stage knows its value.
struct Attribute {
  uint64_t read_number(const SampleView& view, uint64_t time_quantum) const {
    const uint64_t value = number(view);
    return is_time ? value - value % time_quantum : value;
  }

  std::string_view name;  // attributes of one name are one
  uint64_t (*number)(const SampleView&) = nullptr;
  Requirement requirement;
  // The profile keeps the place that the address stands for, which is the same in every process.
  RuntimeAddress (*address)(const SampleView&) = nullptr;
  // It gets `argument`, and may depend on nothing else but a tracepoint's raw bytes.
  std::string (*trace_text)(const SampleView&, std::string_view argument) = nullptr;

  std::string_view argument;
  // Turns a number into one to show and a name, once the whole recording has been read.
  NamedNumber (*identify)(uint64_t number, const Session&) = nullptr;
  bool is_of_branch = false;  // it needs SampleView::branch
  bool is_time = false;       // it is rounded down to the time quantum
  // For memory that must be told from the same place in another process. The owner is the value's number.
  Datum (*datum)(const SampleView&) = nullptr;
};

// Names the combination of attribute values that some samples have.
using AttributeSetId = Id<struct AttributeSet>;

// The values of one attribute in a profile. Equal ones may repeat, and their order varies from run to run.
// A value has a number, a text or a location, or a number with either.
struct AttributeValues {
  size_t size() const { return std::max({numbers.size(), texts.size(), locations.size()}); }
  uint32_t index_of(AttributeSetId set) const { return by_set[set.index()]; }
  uint64_t number_of(AttributeSetId set) const { return numbers[index_of(set)]; }
  const std::string& text_of(AttributeSetId set) const { return texts[index_of(set)]; }

  std::string name;
  std::vector<uint32_t> by_set;
  std::vector<uint64_t> numbers;
  std::vector<std::string> texts;
  std::vector<Location> locations;
};

}  // namespace perfsift::profile
