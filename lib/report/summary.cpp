#include "report/summary.h"

#include "perfdata/event_name.h"
#include "perfdata/open.h"
#include "profile/session.h"

namespace perfsift::report {
namespace {

std::map<std::string, std::string> settings_of(const Report& report) {
  const query::Plan& plan = report.schema().plan;
  const auto yes_or_no = [](bool is_on) { return is_on ? "yes" : "no"; };
  return {{"inline", yes_or_no(plan.inline_frames)},
          {"parent", plan.parent_pattern},
          {"short-names", yes_or_no(plan.naming.shorten)},
          {"skid", std::string(name_of(report.profile().skid))}};
}

}  // namespace

Provenance provenance_of(const Report& report) {
  const profile::Profile& profile = report.profile();
  Provenance provenance{.recordings = profile.sources.size(),
                        .lost_samples = profile.lost_samples(),
                        .arch = profile.header().arch,
                        .cpu = profile.header().cpu_description,
                        .settings = settings_of(report),
                        .warnings = profile.gaps()};
  for (const profile::Profile::Source& source : profile.sources) {
    const perfdata::Reader& reader = source.session->reader();
    for (const auto& event : reader.statistics().events) provenance.recorded_samples += event.samples;
    provenance.is_damaged = provenance.is_damaged || !reader.damage().empty();
  }
  if (profile.sources.size() > 1) return provenance;
  // The report is the same wherever its one recording came from.
  const std::string prefix = perfdata::display_name(profile.sources[0].session->path()) + ": ";
  for (std::string& warning : provenance.warnings)
    if (warning.starts_with(prefix)) warning.erase(0, prefix.size());
  return provenance;
}

std::vector<EventSummary> summarize_events(const Report& report) {
  const profile::Profile& profile = report.profile();
  const auto summarize = [&](const profile::EventProfile& event, const Table* table) {
    EventSummary summary{event.event.name, canonical_name(event.event), event.unit, event.sampled, table};
    const profile::EventId id(static_cast<size_t>(&event - profile.events.data()));
    summary.samples_by_gap[profile::Gap::None] = 0;
    for (const profile::Profile::Source& source : profile.sources)
      if (const auto found = source.coverage.events.find(id); found != source.coverage.events.end())
        for (const auto& [gaps, samples] : found->second.samples_by_gaps)
          summary.samples_by_gap[gaps.first()] += samples;
    summary.throttled_samples = event.throttled_samples;
    return summary;
  };
  std::vector<EventSummary> events;
  for (const Table& table : report.tables()) events.push_back(summarize(profile[table.events()[0]], &table));
  for (const profile::EventProfile& event : profile.events)
    if (event.is_chosen && event.sampled.samples == 0 && !event.event.is_dummy())
      events.push_back(summarize(event, nullptr));
  return events;
}

}  // namespace perfsift::report
