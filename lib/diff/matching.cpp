#include "diff/matching.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "diff/reconcile.h"
#include "diff/stable_names.h"
#include "symbols/name_match.h"

namespace perfsift::diff {
namespace {

struct FilterList {
  std::string_view key;
  std::string profile::FilterOptions::*typed;
};
constexpr FilterList filter_lists[] = {{"comm", &profile::FilterOptions::comms},
                                       {"dso", &profile::FilterOptions::dsos},
                                       {"sym", &profile::FilterOptions::symbols}};

void add_key_once(std::vector<std::string>& keys, std::string_view key) {
  if (!key.empty() && std::ranges::find(keys, key) == keys.end()) keys.emplace_back(key);
}

std::vector<std::string> needed_keys(const Options& options) {
  std::vector<std::string> keys;
  for (const sort::Key* key : options.keys) add_key_once(keys, key->name);
  for (const FilterList& list : filter_lists)
    if (!(options.filter.*list.typed).empty()) add_key_once(keys, list.key);
  return keys;
}

void check_can_answer(const Run& run, const Options& options) {
  for (const std::string& key : needed_keys(options))
    if (!run.find_key(key))
      fail("{}: the baseline has the keys {} and not {}; save it with report -s {}", run.name,
           fmt::join(run.keys, ","), key, fmt::join(keys_to_read(options), ","));
  if (std::ranges::all_of(run.events, [](const RunEvent& event) { return event.sampled.samples == 0; }))
    fail("{}: it has no samples{}", run.name,
         run.provenance.recorded_samples > 0 ? " in the chosen time and CPUs" : "");
  if (run.provenance.is_damaged && options.fail_above && !options.shares)
    fail("{}: the recording is damaged or cut short, so its cost may be too low for --fail-above to judge",
         run.name);
  if (options.children && !run.has_stacks)
    fail("{}: --children needs call chains; record with -g, and save a baseline without --no-children",
         run.name);
}

bool setting_matters(std::string_view setting, const Options& options, bool has_stacks) {
  const auto any_key = [&](bool (*is)(const sort::Key*)) { return std::ranges::any_of(options.keys, is); };
  const bool has_parent = any_key([](const sort::Key* key) { return key->part == sort::Part::Parent; });
  if (setting == "inline") return has_stacks || has_parent;
  return setting != "parent" || has_parent;
}

void check_settings(std::string_view source, const std::map<std::string, std::string>& settings,
                    const Run& run, const Options& options, bool has_stacks) {
  for (const auto& [setting, value] : settings) {
    const auto other = run.provenance.settings.find(setting);
    if (other != run.provenance.settings.end() && other->second != value &&
        setting_matters(setting, options, has_stacks))
      fail("{} has --{} '{}' and {} has '{}', so their rows cannot be matched", source, setting, value,
           run.name, other->second);
  }
}

void check_are_alike(const Run& first, const Run& run, const Options& options, bool has_stacks) {
  check_settings("this command", options.settings, run, options, has_stacks);
  check_settings(first.name, first.provenance.settings, run, options, has_stacks);
  if (first.provenance.recordings != run.provenance.recordings && !options.shares)
    fail("{} is the sum of {} recordings and {} of {}; save a baseline for each run, or compare --shares",
         first.name, first.provenance.recordings, run.name, run.provenance.recordings);
}

std::string list_events(const Run& run) {
  std::vector<std::string_view> names;
  names.reserve(run.events.size());
  for (const RunEvent& event : run.events) names.push_back(event.measures);
  return fmt::to_string(fmt::join(names, ", "));
}

bool is_chosen(const RunEvent& event, const Options& options) {
  return options.event.empty() || options.event == event.name || options.event == event.measures ||
         options.event == std::string_view(event.measures).substr(0, event.measures.rfind(':'));
}

// For each event, its part of each run. A recording may have one event twice: the second meets the second.
std::vector<std::vector<RunEvent*>> pair_events(std::span<Run> runs, const Options& options) {
  std::vector<std::vector<RunEvent*>> paired;
  std::vector<const Run*> first_seen_in;
  for (size_t index = 0; index < runs.size(); ++index) {
    for (RunEvent& event : runs[index].events) {
      size_t found = 0;
      const auto fits = [&](const std::vector<RunEvent*>& parts) {
        const RunEvent* known = parts[static_cast<size_t>(first_seen_in[found] - runs.data())];
        return parts[index] == nullptr && known->measures == event.measures && known->unit == event.unit;
      };
      while (found < paired.size() && !fits(paired[found])) ++found;
      if (found == paired.size()) {
        paired.emplace_back(runs.size());
        first_seen_in.push_back(&runs[index]);
      }
      paired[found][index] = &event;
    }
  }

  std::vector<std::vector<RunEvent*>> chosen;
  const auto is_whole = [](const std::vector<RunEvent*>& parts) {
    return std::ranges::count(parts, nullptr) == 0;
  };
  for (size_t index = 0; index < paired.size(); ++index) {
    const std::vector<RunEvent*>& parts = paired[index];
    if (std::ranges::none_of(parts, [&](const RunEvent* part) { return part && is_chosen(*part, options); }))
      continue;
    if (std::ranges::none_of(parts, [](const RunEvent* part) { return part && part->sampled.samples > 0; }))
      continue;
    if (is_whole(parts)) {
      chosen.push_back(parts);
      continue;
    }
    const Run& having = *first_seen_in[index];
    const Run& lacking = runs[static_cast<size_t>(std::ranges::find(parts, nullptr) - parts.begin())];
    if (list_events(having) == list_events(lacking))
      fail("{} counts {} and {} counts {}, which cannot be compared", having.name, having.events[0].unit,
           lacking.name, lacking.events[0].unit);
    fail("the events cannot be compared: {} has {}, and {} has {}{}", having.name, list_events(having),
         lacking.name, list_events(lacking),
         std::ranges::any_of(paired, is_whole) ? "; choose a common one with --event" : "");
  }
  if (chosen.empty())
    fail("no samples are of an event '{}'; {} has {}", options.event, runs[0].name, list_events(runs[0]));
  return chosen;
}

class RowFilter {
 public:
  RowFilter(const profile::FilterOptions& filter, const Reconciled& reconciled) {
    for (const FilterList& list : filter_lists) {
      std::vector<std::string> names = profile::parse_name_list(filter.*list.typed);
      if (names.empty()) continue;
      for (std::string& name : names) {
        if (list.key == "dso") name = stable_binary(base_name(name));
        if (list.key == "sym") name = stable_function(name);
        const auto renames = reconciled.new_names.find(std::string(list.key));
        if (renames != reconciled.new_names.end() && renames->second.contains(name))
          name = renames->second.at(name);
      }
      lists_.emplace_back(list.key, std::move(names));
    }
  }

  bool keeps(const Run& run, const RunRow& row) const {
    return std::ranges::all_of(lists_, [&](const auto& list) {
      const std::string& name = row.names[*run.find_key(list.first)];
      return std::ranges::any_of(list.second, [&](const std::string& typed) {
        return list.first == "sym" ? symbols::answers_to(name, typed) : name == typed;
      });
    });
  }

 private:
  std::vector<std::pair<std::string_view, std::vector<std::string>>> lists_;
};

// The kernel does not always say which event a lost sample was of, so all are taken to lose alike.
double lost_per_kept(const Run& run) {
  return static_cast<double>(run.provenance.lost_samples) /
         static_cast<double>(std::max<uint64_t>(run.provenance.recorded_samples, 1));
}

Sampling sampling_of(const Run& run, const RunEvent& event) {
  Sampling sampling{.lost_per_kept = lost_per_kept(run), .is_exact = event.is_exact()};
  for (const RunRow& row : event.rows) sampling.total += row.self;
  return sampling;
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
    MatchedEvent::OfRun& part = matched.runs.emplace_back(MatchedEvent::OfRun{
        .sampling = sampling_of(runs[index], *parts[index]), .stacks = std::move(parts[index]->stacks)});
    for (RunRow& row : parts[index]->rows) {
      part.row_of.push_back(filter.keeps(runs[index], row) ? number_of(row) : MatchedEvent::dropped);
      part.self.resize(matched.rows.size());
      part.self[part.row_of.back()] += row.self;
    }
  }
  for (MatchedEvent::OfRun& part : matched.runs) part.self.resize(matched.rows.size());
  return matched;
}

void note_circumstances(std::span<const Run> runs, std::vector<std::string>& notes) {
  const auto machine = [](const Run& run) {
    return fmt::format("{} ({})", run.provenance.cpu, run.provenance.arch);
  };
  const auto other = std::ranges::find_if(runs, [&](const Run& run) {
    return !run.provenance.cpu.empty() && !runs[0].provenance.cpu.empty() && machine(run) != machine(runs[0]);
  });
  if (other != runs.end())
    notes.push_back(fmt::format("{} is from {} and {} from {}, so a change may be the machine's.",
                                runs[0].name, machine(runs[0]), other->name, machine(*other)));
  double most_lost = 0;
  for (const Run& run : runs) most_lost = std::max(most_lost, lost_per_kept(run));
  if (most_lost >= 0.01)
    notes.push_back(
        fmt::format("Up to {:.1f}% of a run's samples were lost. Costs are scaled up for them, and "
                    "intervals allow for their having been in any row.",
                    100 * most_lost / (1 + most_lost)));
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

std::vector<std::string> keys_to_read(const Options& options) {
  std::vector<std::string> keys = needed_keys(options);
  for (size_t index = 0; index < keys.size(); ++index) add_key_once(keys, companion_of(keys[index]));
  return keys;
}

Matching match(std::vector<Run> runs, size_t base_runs, const Options& options) {
  Matching matching{.has_stacks = std::ranges::all_of(runs, &Run::has_stacks)};
  runs = without_repeats(std::move(runs), base_runs, matching);
  for (const Run& run : runs) {
    check_can_answer(run, options);
    check_are_alike(runs[0], run, options, matching.has_stacks);
    matching.run_names.push_back(run.name);
    for (const std::string& warning : run.provenance.warnings)
      matching.warnings.push_back(run.name + ": " + warning);
  }
  const std::vector<std::vector<RunEvent*>> events = pair_events(runs, options);
  if (!options.old_symbol.empty())
    matching.notes.push_back(
        follow_rename(runs, matching.base_runs, options.old_symbol, options.filter.symbols));
  const Reconciled reconciled = reconcile(runs, matching.base_runs, keys_to_read(options));
  matching.notes.insert(matching.notes.end(), reconciled.notes.begin(), reconciled.notes.end());
  note_circumstances(runs, matching.notes);

  const RowFilter filter(options.filter, reconciled);
  for (const std::vector<RunEvent*>& parts : events)
    matching.events.push_back(match_rows(runs, parts, options, filter));
  if (!options.allows_no_rows &&
      std::ranges::all_of(matching.events, [](const MatchedEvent& event) { return event.rows.size() == 1; }))
    fail("the filters leave no samples on either side");
  return matching;
}

}  // namespace perfsift::diff
