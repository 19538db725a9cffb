#include "diff/comparable.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "profile/sample_filter.h"

namespace perfsift::diff {
namespace {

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
  if (setting == "inline") return has_stacks || options.has_parent_key();
  return setting != "parent" || options.has_parent_key();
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

// Older baselines keep some of the sampling options in `measures`, so an event's own name counts too.
bool are_one_event(const RunEvent& a, const RunEvent& b) {
  const auto mode_of = [](const RunEvent& event) {
    return std::pair(event.measures.ends_with(":u"), event.measures.ends_with(":k"));
  };
  return a.unit == b.unit && (a.measures == b.measures || (a.name == b.name && mode_of(a) == mode_of(b)));
}

bool is_chosen(const RunEvent& event, const Options& options) {
  return options.filter.events.empty() ||
         std::ranges::any_of(options.filter.events, [&](const std::string& typed) {
           return profile::is_called(event.name, event.measures, typed);
         });
}

}  // namespace

void check_are_comparable(std::span<const Run> runs, const Options& options, bool has_stacks) {
  for (const Run& run : runs) {
    check_can_answer(run, options);
    check_are_alike(runs[0], run, options, has_stacks);
  }
}

std::vector<std::vector<RunEvent*>> pair_events(std::span<Run> runs, const Options& options) {
  std::vector<std::vector<RunEvent*>> paired;
  std::vector<const Run*> first_seen_in;
  for (size_t index = 0; index < runs.size(); ++index) {
    for (RunEvent& event : runs[index].events) {
      size_t found = 0;
      const auto fits = [&](const std::vector<RunEvent*>& parts) {
        const RunEvent* known = parts[static_cast<size_t>(first_seen_in[found] - runs.data())];
        return parts[index] == nullptr && are_one_event(*known, event);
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
    fail("no samples are of an event '{}'; {} has {}", fmt::join(options.filter.events, ","), runs[0].name,
         list_events(runs[0]));
  return chosen;
}

}  // namespace perfsift::diff
