#include "diff/matching.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "diff/caveats.h"
#include "diff/comparable.h"
#include "diff/labels.h"
#include "diff/reconcile.h"
#include "diff/script_names.h"
#include "diff/stable_names.h"
#include "diff/unresolved.h"
#include "profile/name_list.h"
#include "symbols/name_match.h"

namespace perfsift::diff {
namespace {

// The rows' functions that the typed names select, by the rule of symbols/name_match.h.
std::vector<std::string> functions_named(std::span<const std::string> typed, std::span<const Run> runs) {
  HashSet<std::string_view> functions;
  for (const Run& run : runs)
    for (const RunEvent& event : run.events)
      for (const RunRow& row : event.rows) functions.insert(row.names[*run.find_key("sym")]);
  std::vector<std::string> named;
  for (const std::string& name : typed) {
    const size_t first = named.size();
    const std::string stable = stable_function(name);
    std::pair best(symbols::NameMatch::TrailingPart, false);
    for (const std::string_view function : functions) {
      const std::pair match(symbols::match_shown_name(function, stable), has_label_of(function, name));
      if (match > best) named.resize(first);
      best = std::max(best, match);
      if (match == best) named.emplace_back(function);
    }
  }
  return named;
}

class RowFilter {
 public:
  RowFilter(const profile::FilterOptions& filter, const Reconciled& reconciled, std::span<const Run> runs) {
    for (const FilterList& list : filter_lists) {
      std::vector<std::string> names = profile::parse_name_list(filter.*list.typed);
      if (names.empty()) continue;
      if (list.kind == sort::Kind::Function) {
        names = functions_named(names, runs);
      } else {
        const auto renames = reconciled.new_names.find(std::string(list.key));
        for (std::string& name : names) {
          name = stable_name(list.kind, list.kind == sort::Kind::Binary ? base_name(name) : name);
          if (renames != reconciled.new_names.end() && renames->second.contains(name))
            name = renames->second.at(name);
        }
      }
      std::ranges::sort(names);
      lists_.emplace_back(list, std::move(names));
    }
  }

  bool keeps(const Run& run, const RunRow& row) const {
    return std::ranges::all_of(lists_, [&](const auto& list) {
      return std::ranges::binary_search(list.second, row.names[*run.find_key(list.first.key)]);
    });
  }

 private:
  std::vector<std::pair<FilterList, std::vector<std::string>>> lists_;
};

Sampling sampling_of(const Run& run, const RunEvent& event) {
  Sampling sampling{.lost_per_kept = run.lost_per_kept(),
                    .is_exact = event.is_exact(),
                    .throttled_per_kept = static_cast<double>(event.throttled_samples) /
                                          static_cast<double>(std::max<uint64_t>(event.sampled.samples, 1)),
                    .is_measured = event.is_measured()};
  for (const RunRow& row : event.rows) sampling.total += row.self;
  return sampling;
}

// Samples that the filters left out are taken to cost as much as those that they kept.
double unfiltered_cost(const RunEvent& event, Cost kept) {
  if (event.is_measured() || kept.samples == 0) return static_cast<double>(event.sampled.period);
  return static_cast<double>(kept.period) * static_cast<double>(event.sampled.samples) /
         static_cast<double>(kept.samples);
}

MatchedEvent match_rows(std::span<const Run> runs, std::span<RunEvent* const> parts, const Options& options,
                        const RowFilter& filter) {
  MatchedEvent matched{.name = parts.back()->name,
                       .measures = parts.back()->measures,
                       .unit = parts.back()->unit,
                       .rows = {{}}};
  HashMap<std::string, uint32_t> numbers;
  std::string joined;
  for (size_t index = 0; index < runs.size(); ++index) {
    std::vector<size_t> columns;
    columns.reserve(options.keys.size());
    for (const sort::Key* key : options.keys) columns.push_back(*runs[index].find_key(key->name));
    const auto number_of = [&](RunRow& row) {
      joined.clear();
      for (const size_t column : columns) joined.append(row.names[column]).push_back('\0');
      const auto [entry, is_new] = numbers.try_emplace(joined, matched.rows.size());
      if (is_new) matched.rows.emplace_back();
      for (const size_t column : is_new ? std::span(columns) : std::span<size_t>())
        matched.rows.back().push_back(std::move(row.names[column]));
      return entry->second;
    };
    MatchedEvent::OfRun& part = matched.runs.emplace_back(
        MatchedEvent::OfRun{.sampling = sampling_of(runs[index], *parts[index]),
                            .stacks = std::move(parts[index]->stacks),
                            .unresolved_share = unresolved_share_of(runs[index], *parts[index], options)});
    part.unfiltered_cost = unfiltered_cost(*parts[index], part.sampling.total);
    for (RunRow& row : parts[index]->rows) {
      part.row_of.push_back(filter.keeps(runs[index], row) ? number_of(row) : MatchedEvent::dropped);
      part.self.resize(matched.rows.size());
      part.self[part.row_of.back()] += row.self;
    }
  }
  for (MatchedEvent::OfRun& part : matched.runs) part.self.resize(matched.rows.size());
  return matched;
}

// A run that counted twice would make its side look steadier than it is.
std::vector<Run> without_repeats(std::vector<Run> runs, size_t base_runs, Matching& matching) {
  std::vector<Run> kept;
  for (size_t index = 0; index < runs.size(); ++index) {
    const std::span<const Run> side = std::span(kept).subspan(index < base_runs ? 0 : matching.base_runs);
    const auto twin =
        std::ranges::find_if(side, [&](const Run& run) { return are_one_execution(run, runs[index]); });
    if (twin != side.end()) {
      matching.notes.push_back(fmt::format("{} has the same samples as {}, so they count as one run.",
                                           runs[index].name, twin->name));
      continue;
    }
    kept.push_back(std::move(runs[index]));
    matching.run_indexes.push_back(index);
    if (index < base_runs) ++matching.base_runs;
  }
  return kept;
}

}  // namespace

Matching match(std::vector<Run> runs, size_t base_runs, const Options& options) {
  Matching matching{.has_stacks = std::ranges::all_of(runs, &Run::has_stacks)};
  drop_unshared_labels(runs);
  runs = without_repeats(std::move(runs), base_runs, matching);
  check_are_comparable(runs, options, matching.has_stacks);
  for (const Run& run : runs) {
    matching.is_cut_short[matching.run_names.size() < matching.base_runs ? 0 : 1] |=
        run.provenance.is_damaged;
    matching.run_names.push_back(run.name);
  }
  matching.warnings = warnings_of(runs);
  const std::vector<std::vector<RunEvent*>> events = pair_events(runs, options);
  if (!options.old_symbol.empty())
    matching.notes.push_back(
        follow_rename(runs, matching.base_runs, options.old_symbol, options.filter.symbols));
  const Reconciled reconciled = reconcile(runs, matching.base_runs, keys_to_read(options));
  matching.notes.insert(matching.notes.end(), reconciled.notes.begin(), reconciled.notes.end());
  note_circumstances(runs, matching.notes);
  if (std::ranges::count(options.keys, sort::Kind::Function, &sort::Key::kind) > 0 ||
      !options.filter.symbols.empty())
    matching.lack_of_names = reconciled.lack_of_names;

  const RowFilter filter(options.filter, reconciled, runs);
  for (const std::vector<RunEvent*>& parts : events)
    matching.events.push_back(match_rows(runs, parts, options, filter));
  if (!options.allows_no_rows &&
      std::ranges::all_of(matching.events, [](const MatchedEvent& event) { return event.rows.size() == 1; }))
    fail("the filters leave no samples {}", matching.lack_of_names.empty() || options.filter.symbols.empty()
                                                ? "on either side"
                                                : "that can be compared, since " + matching.lack_of_names);
  return matching;
}

}  // namespace perfsift::diff
