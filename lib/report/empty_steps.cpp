#include "report/empty_steps.h"

#include <map>

#include "profile/task_attributes.h"

namespace perfsift::report {
namespace {

constexpr uint64_t most_steps = 100'000;

// Like `model` in all but its time, stack and cost.
void add_empty_entry(profile::Profile& profile, profile::Entry model, uint64_t time) {
  for (profile::AttributeValues& values : profile.attributes) {
    const bool is_time = values.name == profile::time_attribute.name;
    values.by_set.push_back(is_time ? static_cast<uint32_t>(values.numbers.size())
                                    : values.index_of(model.attributes));
    if (is_time) values.numbers.push_back(time);
  }
  profile.entries.push_back(
      {model.event, profile::AttributeSetId(profile.attribute_set_count++), model.location});
  for (profile::MetricSums& metric : profile.metrics) metric.by_entry.push_back(0);
}

}  // namespace

void add_empty_steps(profile::Profile& profile, uint64_t quantum) {
  const profile::AttributeValues& times = *profile.values_of(profile::time_attribute);
  std::vector<std::map<uint64_t, size_t>> entry_by_time(profile.events.size());
  for (size_t index = 0; index < profile.entries.size(); ++index) {
    const profile::Entry& entry = profile.entries[index];
    entry_by_time[entry.event.index()].try_emplace(times.number_of(entry.attributes), index);
  }
  for (const std::map<uint64_t, size_t>& steps : entry_by_time) {
    if (steps.empty() || (steps.rbegin()->first - steps.begin()->first) / quantum > most_steps) continue;
    for (uint64_t time = steps.begin()->first; time < steps.rbegin()->first; time += quantum)
      if (!steps.contains(time)) add_empty_entry(profile, profile.entries[steps.begin()->second], time);
  }
}

}  // namespace perfsift::report
