#include "report/summary.h"

#include "base/text.h"
#include "perfdata/open.h"
#include "profile/session.h"

namespace perfsift::report {
namespace {

using perfdata::EventType;

// "cycles" of "cycles:ppp", and "cpu/event=0xc0/" of "cpu/event=0xc0,period=1000/u".
std::string without_modifiers(std::string_view name) {
  const size_t open = name.find('/');
  if (open == std::string_view::npos) {
    const size_t colon = name.rfind(':');
    const bool has_some = colon != std::string_view::npos &&
                          name.find_first_not_of("ukhIGHpPSDWebRX", colon + 1) == std::string_view::npos;
    return std::string(has_some ? name.substr(0, colon) : name);
  }
  std::string kept(name.substr(0, open + 1));
  for (const std::string_view term : split(name.substr(open + 1, name.rfind('/') - open - 1), ','))
    if (!term.starts_with("period=") && !term.starts_with("freq="))
      kept.append(kept.ends_with('/') ? "" : ",").append(term);
  return kept + '/';
}

std::map<std::string, std::string> settings_of(const Report& report) {
  const Plan& plan = report.plan();
  const auto yes_or_no = [](bool is_on) { return is_on ? "yes" : "no"; };
  return {{"inline", yes_or_no(plan.options.inline_frames)},
          {"parent", plan.options.parent_pattern},
          {"short-names", yes_or_no(plan.options.naming.shorten)},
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

std::string what_it_measures(const perfdata::Event& event) {
  const bool is_generic = event.type == EventType::Hardware || event.type == EventType::Software ||
                          event.type == EventType::Cache;
  // On a hybrid CPU, the top half of config picks a kind of core, which only the recorded name spells out.
  std::string name =
      without_modifiers(is_generic && event.config >> 32 == 0 ? event.derived_name() : event.name);
  if (event.excludes_kernel()) return name + ":u";
  constexpr unsigned exclude_user_bit = 4;
  return event.flags.get(exclude_user_bit) != 0 ? name + ":k" : name;
}

std::vector<EventSummary> summarize_events(const Report& report) {
  const auto summarize = [&](const profile::EventProfile& event, const Table* table) {
    const char* unit = report.plan().dimensions.branches ? "branches"
                       : report.plan().options.memory    ? "weight"
                       : event.event.is_timer()          ? "nanoseconds"
                                                         : "events";
    return EventSummary{event.event.name, what_it_measures(event.event), unit, event.sampled, table};
  };
  std::vector<EventSummary> events;
  for (const Table& table : report.tables())
    events.push_back(summarize(report.profile()[table.events()[0]], &table));
  for (const profile::EventProfile& event : report.profile().events)
    if (event.sampled.samples == 0 && !event.event.is_dummy()) events.push_back(summarize(event, nullptr));
  return events;
}

}  // namespace perfsift::report
