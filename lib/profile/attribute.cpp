#include "profile/attribute.h"

#include <algorithm>

namespace perfsift::profile {

bool Requirement::is_met_by(std::span<const perfdata::Event> events) const {
  return sample_fields == 0 ||
         std::ranges::any_of(events, [&](const perfdata::Event& event) { return event.has(sample_fields); });
}

std::string Requirement::describe() const {
  if (sample_fields == stage) return "--wall, --off-cpu, --latency or --critical-path";
  return "a recording made with perf record " + std::string(record_option);
}

}  // namespace perfsift::profile
