#include "profile/profile.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "profile/gap_text.h"
#include "profile/session.h"

namespace perfsift::profile {

std::string_view name_of(Skid skid) {
  constexpr std::string_view names[] = {"none", "auto", "previous"};
  return names[static_cast<size_t>(skid)];
}

const AttributeValues* Profile::values_of(const Attribute& attribute) const {
  const auto found = std::ranges::find(attributes, attribute.name, &AttributeValues::name);
  return found != attributes.end() ? &*found : nullptr;
}

const MetricSums* Profile::sums_of(std::string_view metric) const {
  const auto found = std::ranges::find(metrics, metric, &MetricSums::name);
  return found != metrics.end() ? &*found : nullptr;
}

void Profile::keep_entries(FunctionRef<bool(const Entry&)> keeps) {
  size_t count = 0;
  for (size_t index = 0; index < entries.size(); ++index) {
    if (!keeps(entries[index])) continue;
    for (MetricSums& metric : metrics) metric.by_entry[count] = metric.by_entry[index];
    entries[count++] = entries[index];
  }
  entries.resize(count);
  for (MetricSums& metric : metrics) metric.by_entry.resize(count);
}

const perfdata::Header& Profile::header() const { return sources.front().session->header(); }

uint64_t Profile::lost_samples() const {
  uint64_t lost = 0;
  for (const Source& source : sources) lost += source.session->reader().statistics().lost_samples();
  return lost;
}

std::vector<uint64_t> Profile::samples_by_location() const {
  std::vector<uint64_t> samples(locations.size());
  for (const Entry& entry : entries) samples[entry.location.index()] += entry.cost.samples;
  return samples;
}

bool Profile::has_call_chains() const {
  return std::ranges::any_of(events, [](const EventProfile& each) { return each.event.has_call_chains(); });
}

std::vector<std::string> Profile::gaps() const {
  std::vector<std::string> lines;
  constexpr size_t most_described = 5;
  size_t incomplete = 0;
  HashSet<std::string_view> chosen;
  for (const EventProfile& known : events)
    if (known.is_chosen) chosen.insert(known.event.name);
  const auto is_chosen = [&](const perfdata::Event& event) { return chosen.contains(event.name); };
  for (const Source& source : sources) {
    std::vector<std::string> own = describe_gaps(*source.session, source.coverage, debug_need, is_chosen);
    if (!own.empty() && ++incomplete <= most_described) std::ranges::move(own, std::back_inserter(lines));
  }
  if (incomplete > most_described)
    lines.push_back(
        fmt::format("and {} more of the recordings gave incomplete results", incomplete - most_described));
  lines.insert(lines.end(), warnings.begin(), warnings.end());
  return lines;
}

}  // namespace perfsift::profile
