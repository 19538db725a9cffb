#include "report/report.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

namespace perfsift::report {
namespace {

using profile::EventId;

std::vector<std::vector<EventId>> group_events(const profile::Profile& profile, Grouping grouping) {
  std::map<EventId, std::vector<EventId>> by_leader;
  for (size_t index = 0; index < profile.events.size(); ++index) {
    const perfdata::Event& event = profile.events[index].event;
    const bool has_samples = profile.events[index].sampled.samples > 0;
    if (grouping == Grouping::AsRecorded && event.group_leader) {
      by_leader[event.group_leader].emplace_back(index);
    } else if (has_samples) {
      by_leader[EventId(grouping == Grouping::AllTogether ? 0 : index)].emplace_back(index);
    }
  }
  std::vector<std::vector<EventId>> groups;
  for (auto& [leader, members] : by_leader)
    if (std::ranges::any_of(members, [&](EventId event) { return profile[event].sampled.samples > 0; }))
      groups.push_back(std::move(members));
  return groups;
}

void add_rows_under(const Table& table, RowId parent, std::vector<RowId>& rows) {
  for (const RowId row : table.rows_under(parent)) {
    rows.push_back(row);
    if (!table.is_leaf(row)) add_rows_under(table, row, rows);
  }
}

HashSet<std::string> function_names(const profile::Profile& profile) {
  profile::Speller speller({.parameters = false});
  HashSet<std::string> names;
  for (const profile::Place& place : profile.places)
    if (has_name(place)) names.emplace(speller.spell(place.symbol->raw_name));
  return names;
}

std::string suggest(std::string_view typed, const HashSet<std::string>& names) {
  const std::vector<std::string> near = nearest_names(typed, std::vector(names.begin(), names.end()));
  return near.empty() ? "" : fmt::format("; did you mean {}?", fmt::join(near, ", "));
}

}  // namespace

Report::Report(const profile::Profile& profile, Plan plan, const Workers& workers)
    : profile_(profile), plan_(std::move(plan)), workers_(workers), classifier_(profile, plan_, workers) {
  make_tables();
  if (plan_.options.focus != Focus::None) check_focus();
}

Report::Report(const Report& whole, Zoom zoom)
    : profile_(whole.profile_),
      plan_(whole.plan_),
      zoom_(std::move(zoom)),
      workers_(whole.workers_),
      classifier_(whole.classifier_) {
  if (!zoom_.binary.empty()) classifier_.keep_only_binary(zoom_.binary);
  make_tables();
}

void Report::make_tables() {
  const Adjacency entries_by_event(profile_.events.size(), profile_.entries.size(), [&](size_t entry) {
    const profile::Context& context = profile_[profile_.entries[entry].context];
    return (zoom_.keeps(context) ? context.event : EventId()).index();
  });
  const std::vector<std::vector<EventId>> groups = group_events(profile_, plan_.options.grouping);
  std::vector<std::optional<Table>> tables(groups.size());
  workers_.for_each(groups.size(), [&](size_t index, unsigned) {
    std::vector<std::span<const uint32_t>> entries;
    for (const EventId event : groups[index]) entries.push_back(entries_by_event[event.index()]);
    tables[index].emplace(profile_, plan_, classifier_, groups[index], entries);
  });
  for (std::optional<Table>& table : tables) tables_.push_back(*std::move(table));
}

void Report::check_focus() const {
  for (size_t frame = 0; frame < classifier_.frames().size(); ++frame)
    if (classifier_.keeps(FrameId(frame))) return;
  fail("no function '{}' is in any call chain{}", plan_.options.focus_name,
       suggest(plan_.options.focus_name, function_names(profile_)));
}

std::string Report::explain_emptiness() const {
  const auto has_samples = [](const Table& table) {
    return table.costs(Rows::root, 0).self.samples > 0 || !table.rows_under(Rows::root).empty();
  };
  if (profile_.coverage().samples == 0 || std::ranges::any_of(tables_, has_samples)) return "";
  const profile::CodeFilter& filter = plan_.options.filter;
  std::string suggestion;
  if (!filter.dsos().empty()) {
    HashSet<std::string> binaries;
    for (const profile::Location& location : profile_.locations) binaries.emplace(binary_name(location));
    if (!binaries.contains(filter.dsos()[0])) suggestion = suggest(filter.dsos()[0], binaries);
  }
  if (suggestion.empty() && !filter.symbols().empty())
    suggestion = suggest(filter.symbols()[0], function_names(profile_));
  return "the filters leave no samples" + suggestion;
}

void Report::for_each_row(const Table& table, FunctionRef<void(RowId, const Graph&)> visit) const {
  const std::vector<RowId> rows = rows_in_order(table);
  // Graphs are made in parallel, a few at a time: all of them at once may not fit in memory.
  constexpr size_t rows_at_a_time = 256;
  std::vector<std::optional<GraphMaker>> makers(workers_.count(), table.graph_maker());
  std::vector<Graph> graphs(rows_at_a_time);
  for (size_t first = 0; first < rows.size(); first += rows_at_a_time) {
    const std::span<const RowId> some =
        std::span(rows).subspan(first, std::min(rows_at_a_time, rows.size() - first));
    table.prefetch(some);
    std::vector<size_t> with_graphs;
    for (size_t index = 0; plan_.graphs && index < some.size(); ++index)
      if (table.is_leaf(some[index]) && makers[0]->may_have_graph(table.rank_cost(some[index], 0)))
        with_graphs.push_back(index);
    workers_.for_each(with_graphs.size(), [&](size_t position, unsigned worker) {
      const size_t index = with_graphs[position];
      graphs[index] = makers[worker]->make(some[index], table.rank_cost(some[index], 0));
    });
    for (size_t index = 0; index < some.size(); ++index) visit(some[index], std::exchange(graphs[index], {}));
  }
}

std::vector<RowId> rows_in_order(const Table& table) {
  std::vector<RowId> rows;
  add_rows_under(table, Rows::root, rows);
  return rows;
}

}  // namespace perfsift::report
