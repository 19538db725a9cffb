#include "diff/run.h"

#include <cmath>
#include <map>
#include <numbers>

#include "diff/baseline.h"
#include "profile/inclusive.h"

namespace perfsift::diff {
namespace {

using CostsByNames = std::map<std::vector<std::string_view>, Cost>;

CostsByNames costs_by_keys(const Run& run, const RunEvent& event, std::span<const std::string> keys) {
  CostsByNames costs;
  for (const RunRow& row : event.rows) {
    if (row.self.samples == 0) continue;
    std::vector<std::string_view> names;
    names.reserve(keys.size());
    for (const std::string& key : keys) names.emplace_back(row.names[*run.find_key(key)]);
    costs[names] += row.self;
  }
  return costs;
}

// The chance that another run has just as many samples in each row, as Poisson counts. The largest row is
// left out, since a steady program has the same total again and again.
double chance_of_repeating(const CostsByNames& costs) {
  double chance = 1;
  double least = 1;
  for (const auto& [names, cost] : costs) {
    const double of_row = 1 / std::sqrt(4 * std::numbers::pi * static_cast<double>(cost.samples));
    chance *= of_row;
    least = std::min(least, of_row);
  }
  return chance / least;
}

}  // namespace

void RunEvent::add_gap(std::string_view gap, uint64_t samples) {
  if (!unresolved_samples) unresolved_samples = 0;
  if (gap == name_of(profile::Gap::None)) return;
  (gap == name_of(profile::Gap::NoSymbol) ? stripped_samples : *unresolved_samples) += samples;
}

std::optional<size_t> Run::find_key(std::string_view key) const {
  const auto found = std::ranges::find(keys, key);
  return found != keys.end() ? std::optional(static_cast<size_t>(found - keys.begin())) : std::nullopt;
}

double Run::lost_per_kept() const {
  return static_cast<double>(provenance.lost_samples) /
         static_cast<double>(std::max<uint64_t>(provenance.recorded_samples, 1));
}

bool all_have_key(std::span<const Run> runs, std::string_view key) {
  return std::ranges::all_of(runs, [&](const Run& run) { return run.find_key(key).has_value(); });
}

Run run_of(const report::Report& report, std::string name) {
  Run run{.name = std::move(name), .has_stacks = report.schema().lists_stacks()};
  for (const sort::Key* key : report.schema().keys) run.keys.emplace_back(key->name);
  run.provenance = provenance_of(report);
  const std::vector<report::EventSummary> summaries = summarize_events(report);
  // Throttling is counted for the whole recording, of which --time or --cpu may keep a part.
  double kept_part = 0;
  for (const report::EventSummary& summary : summaries)
    kept_part += static_cast<double>(summary.sampled.samples);
  kept_part =
      std::min(1.0, kept_part / static_cast<double>(std::max<uint64_t>(run.provenance.recorded_samples, 1)));
  for (const report::EventSummary& summary : summaries) {
    RunEvent& event = run.events.emplace_back(
        RunEvent{as_saved(summary.name), as_saved(summary.measures), summary.unit, summary.sampled});
    event.throttled_samples =
        static_cast<uint64_t>(kept_part * static_cast<double>(summary.throttled_samples));
    for (const auto& [gap, samples] : summary.samples_by_gap) event.add_gap(name_of(gap), samples);
    if (summary.table == nullptr) continue;
    event.lacks_call_chains = !report.profile()[summary.table->events()[0]].event.has_call_chains();
    for (const report::RowId id : summary.table->rows()) {
      RunRow& row = event.rows.emplace_back(RunRow{.self = summary.table->self(id, 0)});
      row.names.reserve(run.keys.size());
      for (size_t key = 0; key < run.keys.size(); ++key)
        row.names.push_back(as_saved(summary.table->value(id, key).text));
    }
    if (run.has_stacks) event.stacks = list_stacks(*summary.table);
  }
  return run;
}

bool are_one_execution(const Run& a, const Run& b) {
  constexpr double too_unlikely = 0.01;
  if (!std::ranges::equal(a.events, b.events, {}, &RunEvent::sampled, &RunEvent::sampled)) return false;
  std::vector<std::string> keys = a.keys;
  std::erase_if(keys, [&](const std::string& key) { return !b.find_key(key); });
  double chance = 1;
  for (size_t event = 0; event < a.events.size(); ++event) {
    const CostsByNames costs = costs_by_keys(a, a.events[event], keys);
    if (costs != costs_by_keys(b, b.events[event], keys)) return false;
    if (!a.events[event].is_exact()) chance *= chance_of_repeating(costs);
  }
  return chance < too_unlikely;
}

std::vector<Cost> children_costs(std::span<const report::StackFrame> stacks, std::span<const uint32_t> row_of,
                                 size_t rows) {
  profile::InclusiveCosts costs(rows);
  std::vector<uint32_t> path;
  const auto return_to = [&](size_t depth) {
    for (; path.size() > depth; path.pop_back()) costs.leave(path.back());
  };
  for (const report::StackFrame& frame : stacks) {
    return_to(frame.depth);
    costs.enter(path.emplace_back(row_of[frame.row]));
    costs.add(frame.cost);
  }
  return_to(0);
  return std::move(costs).result();
}

}  // namespace perfsift::diff
