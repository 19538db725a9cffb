#pragma once

#include "profile/attribute.h"

namespace perfsift::profile {

struct StageDefinition;

// A figure of each sample that can be summed. One metric is a profile's cost, and others may go beside it.
struct Metric {
  bool is_part_of_cost() const { return includes != nullptr; }

  std::string_view name;
  std::string_view heading;
  std::string_view help;
  uint64_t (*measure)(const SampleView&) = nullptr;  // called from several threads at once
  std::string_view unit;                             // empty for that of the event's period
  Requirement requirement;
  // For a part of the cost, in place of `measure`: whether the sample belongs to it.
  bool (*includes)(const SampleView&) = nullptr;
  // For a cost that lies between samples, in place of `measure`: see ordered_stage.h.
  const StageDefinition* stage = nullptr;
  bool is_time = false;  // it measures when the sample was taken
};

// Those that --metric, -F and -s know.
std::span<const Metric> metrics();

// Null if there is none.
const Metric* find_metric(std::string_view name);

}  // namespace perfsift::profile
