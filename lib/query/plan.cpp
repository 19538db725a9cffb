#include "query/plan.h"

#include <algorithm>

#include "base/error.h"
#include "perfdata/open.h"
#include "profile/ordered_stage.h"

namespace perfsift::query {

Inputs::Inputs(std::vector<std::shared_ptr<profile::Session>> opened) : sessions(std::move(opened)) {
  for (const auto& session : sessions) {
    std::ranges::copy(session->header().events, std::back_inserter(events));
    keys.add_trace_fields(session->header());
  }
}

std::string Inputs::name() const { return perfdata::display_name(sessions[0]->path()); }

void Inputs::require_call_chains() const {
  if (std::ranges::none_of(events, &perfdata::Event::has_call_chains))
    fail("{}: it has no call chains; record with -g or --call-graph dwarf", name());
}

void Inputs::add_stage_event(const Plan& plan) {
  if (plan.stage() != nullptr && events.back().type != perfdata::EventType::Derived)
    events.push_back(stage_event(*plan.cost, events));
}

bool has_samples(const profile::Session& session) {
  return std::ranges::any_of(session.reader().statistics().events,
                             [](const auto& event) { return event.samples > 0; });
}

void Plan::add_key(const sort::Key& key) {
  needs |= key.needs;
  needs.binaries = needs.binaries || key.kind == sort::Kind::Binary;
  if (key.part == sort::Part::Attribute) add_attribute(key.attribute);
}

void Plan::add_attribute(const profile::Attribute& attribute) {
  if (std::ranges::count(attributes, attribute.name, &profile::Attribute::name) == 0)
    attributes.push_back(attribute);
}

void Plan::add_metric(const profile::Metric& metric) {
  if (std::ranges::count(metrics, &metric) == 0) metrics.push_back(&metric);
}

bool Plan::counts_branches() const {
  return std::ranges::any_of(attributes, &profile::Attribute::is_of_branch);
}

std::vector<std::string> Plan::filters() const {
  const std::pair<bool, std::string_view> uses[] = {{!filter.comms.empty(), "--comms"},
                                                    {!filter.dsos.empty(), "--dsos"},
                                                    {!filter.symbols.empty(), "--symbols"},
                                                    {!filter.pids.empty(), "--pid"},
                                                    {!filter.tids.empty(), "--tid"},
                                                    {!filter.cpus.empty(), "--cpu"},
                                                    {!filter.times.empty(), "--time"},
                                                    {!filter.conditions.empty(), "--where"},
                                                    {hides_unresolved, "--hide-unresolved"},
                                                    {excludes_other, "--exclude-other"},
                                                    {max_stack != SIZE_MAX && needs.stacks, "--max-stack"}};
  std::vector<std::string> names;
  for (const auto& [is_used, name] : uses)
    if (is_used) names.emplace_back(name);
  for (const auto& [name, typed] : profile::stack_filter_options)
    if (!(filter.*typed).empty()) names.emplace_back(name);
  return names;
}

}  // namespace perfsift::query
