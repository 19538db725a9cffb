#pragma once

// What a report says besides its rows so that it can be compared with another. `report --format json`
// stores it, and `diff` takes it from there or straight from a report.

#include <map>
#include <string>
#include <vector>

#include "report/report.h"

namespace perfsift::report {

struct Provenance {
  uint64_t recordings = 0;        // how many were summed up
  uint64_t recorded_samples = 0;  // before any filter
  uint64_t lost_samples = 0;
  bool is_damaged = false;  // so that an unknown number of samples may be missing
  std::string arch;
  std::string cpu;
  // The options that change what rows are called or what they cost, by name.
  std::map<std::string, std::string> settings;
  std::vector<std::string> warnings;
};

Provenance provenance_of(const Report& report);

struct EventSummary {
  std::string name;
  std::string measures;
  std::string unit;
  Cost sampled;
  const Table* table = nullptr;                     // null without samples
  uint64_t throttled_samples = 0;                   // an estimate of those that the kernel did not take
  std::map<profile::Gap, uint64_t> samples_by_gap;  // each sample once; Gap::None has the whole ones
};
// Those with samples come first. The report's tables must have one event each (Grouping::Apart).
std::vector<EventSummary> summarize_events(const Report& report);

}  // namespace perfsift::report
