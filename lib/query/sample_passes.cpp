#include "query/sample_passes.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/suggest.h"
#include "perfdata/open.h"
#include "profile/session.h"
#include "query/plan.h"
#include "sort/column.h"

namespace perfsift::query {
namespace {

using profile::Entry;

std::string suggest(std::string_view typed, const HashSet<std::string>& names) {
  if (names.contains(typed)) return "";
  const std::vector<std::string> near = nearest_names(typed, std::vector(names.begin(), names.end()));
  return near.empty() ? "" : fmt::format("; did you mean {}?", fmt::join(near, ", "));
}

}  // namespace

void keep_samples_with_parents(profile::Profile& profile) {
  profile.keep_entries(
      [&](const Entry& entry) { return entry.stack && profile.parents[entry.stack.index()]; });
}

void keep_samples_in_code(profile::Profile& profile, profile::CodeFilter filter, bool needs_names,
                          const Workers& workers) {
  if (!filter.symbols().empty()) filter.prefer_whole_matches_among(sampled_functions(profile));
  PerWorker<profile::CodeMatcher> matchers(workers);
  std::vector<uint8_t> is_kept(profile.locations.size());
  workers.for_each_spread(is_kept.size(), [&](size_t index, unsigned worker) {
    const profile::Place& place = profile.places[index];
    is_kept[index] = (!needs_names || has_name(place)) &&
                             matchers.get(worker, filter).keeps(profile.locations[index], place)
                         ? 1
                         : 0;
  });
  profile.keep_entries([&](const Entry& entry) { return is_kept[entry.location.index()] != 0; });
}

void keep_samples_where(profile::Profile& profile, sort::Condition condition, profile::Naming naming,
                        const Workers& workers) {
  naming.shorten = false;
  const sort::Column column(condition.key(), profile, false, naming, workers);
  condition.prefer_whole_match_in(column, workers);
  const std::vector<uint8_t> holds = column.select(
      [&](const sort::Subject& subject, unsigned) { return condition.holds_for(subject); }, workers);
  profile.keep_entries(
      [&](const Entry& entry) { return holds[column.of(sort::origin_of(profile, entry)).index()] != 0; });
}

void warn_if_nothing_is_left(profile::Profile& profile, const profile::CodeFilter& filter) {
  const auto has_any = [](const profile::Profile::Source& source) { return has_samples(*source.session); };
  if (!profile.entries.empty() || std::ranges::none_of(profile.sources, has_any)) return;
  std::string suggestion;
  if (!filter.dsos().empty()) {
    HashSet<std::string> binaries;
    for (const profile::Location& location : profile.locations) binaries.emplace(binary_name(location));
    suggestion = suggest(filter.dsos()[0], binaries);
  }
  if (suggestion.empty() && !filter.symbols().empty())
    suggestion = suggest_functions(profile, filter.symbols()[0]);
  profile.warnings.push_back(fmt::format("{}: the filters leave no samples{}",
                                         perfdata::display_name(profile.sources[0].session->path()),
                                         suggestion));
}

std::string suggest_functions(const profile::Profile& profile, std::string_view typed) {
  profile::Speller speller({.parameters = false});
  HashSet<std::string> names;
  for (const profile::Place& place : profile.places)
    if (has_name(place)) names.emplace(speller.spell(place.symbol->raw_name));
  return suggest(typed, names);
}

}  // namespace perfsift::query
