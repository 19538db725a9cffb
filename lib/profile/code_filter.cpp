#include "profile/code_filter.h"

#include <algorithm>

#include "profile/homonyms.h"
#include "profile/profile.h"

namespace perfsift::profile {

std::vector<FunctionUse> sampled_functions(const Profile& profile) {
  std::vector<bool> is_sampled(profile.locations.size());
  for (const Entry& entry : profile.entries) is_sampled[entry.location.index()] = true;
  std::vector<FunctionUse> functions;
  for (size_t index = 0; index < is_sampled.size(); ++index) {
    if (!is_sampled[index] || profile.places[index].symbol == nullptr) continue;
    const FunctionUse function = FunctionUse::of(profile.locations[index], profile.places[index]);
    if (functions.empty() || functions.back() != function) functions.push_back(function);
  }
  return functions;
}

std::vector<FunctionUse> functions_in_stacks(const Profile& profile) {
  std::vector<FunctionUse> functions;
  for (size_t index = 0; index < profile.frames.size(); ++index) {
    const FunctionUse function = function_of(profile.frames[FrameId(index)], profile);
    if (!function.raw_name.empty() && (functions.empty() || functions.back() != function))
      functions.push_back(function);
  }
  return functions;
}

CodeFilter::CodeFilter(const FilterOptions& options)
    : dsos_(parse_name_list(options.dsos)),
      names_(std::make_shared<symbols::NameMatcher>(parse_name_list(options.symbols))),
      has_whole_match_(symbols().size()) {}

CodeFilter CodeFilter::of_function(std::string name) {
  CodeFilter filter;
  filter.names_ = std::make_shared<symbols::NameMatcher>(std::vector{std::move(name)});
  filter.has_whole_match_ = {false};
  return filter;
}

bool CodeFilter::keeps_binary(const Location& location) const {
  return dsos_.empty() || lists(dsos_, binary_name(location)) || lists(dsos_, binary_path(location));
}

void CodeFilter::prefer_whole_matches_among(std::span<const FunctionUse> functions) {
  if (symbols().empty()) return;
  CodeMatcher matcher(*this);
  for (size_t index = 0; index < functions.size(); ++index) {
    const FunctionUse& function = functions[index];
    if ((index > 0 && function == functions[index - 1]) || !keeps_binary({function.binary})) continue;
    for (const CodeMatcher::Match& match : matcher.matches_of(function))
      if (match.is_whole) has_whole_match_[match.name] = true;
  }
}

bool CodeMatcher::keeps(const Location& location, const Place& place) {
  if (!filter_->keeps_binary(location)) return false;
  if (filter_->symbols().empty()) return true;
  if (place.symbol == nullptr) return lists(filter_->symbols(), nameless_label(location));
  return is_named(FunctionUse::of(location, place));
}

bool CodeMatcher::keeps_inlined(const Location& location, const dwarf::SourceFrame& frame) {
  return filter_->keeps_binary(location) &&
         (filter_->symbols().empty() || is_named(FunctionUse::of(location, frame)));
}

bool CodeMatcher::is_named(const FunctionUse& function) {
  return std::ranges::any_of(matches_of(function), [&](const Match& match) {
    return match.is_whole ||
           (!filter_->has_whole_match_[match.name] && !has_whole_match_in(*function.binary, match.name));
  });
}

std::vector<CodeMatcher::Match> CodeMatcher::matches_of(const FunctionUse& function) {
  if (function.binary == nullptr) return {};
  const symbols::NameMatcher& names = *filter_->names_;
  const auto [known, is_new_name] = matches_by_name_.try_emplace(function.raw_name);
  if (is_new_name) {
    names.for_each_match(function.raw_name, [&found = known->second](size_t name, symbols::NameMatch match) {
      found.push_back({name, match == symbols::NameMatch::Whole});
    });
  }
  std::vector<Match> matches = known->second;
  std::erase_if(matches, [&](const Match& match) {
    const std::string_view file = names.file_of(match.name);
    return !file.empty() && !is_defined_in(function, file);
  });
  if (!function.start || std::ranges::any_of(matches, &Match::is_whole)) return matches;

  const auto [aliases, is_new_binary] = aliases_.try_emplace(function.binary);
  if (is_new_binary) aliases->second = names.aliases_in(*function.binary);
  for (const symbols::NameMatcher::Alias& alias : aliases->second)
    if (alias.address == *function.start) matches.push_back({alias.index, true});
  return matches;
}

bool CodeMatcher::has_whole_match_in(const symbols::Binary& binary, size_t name) {
  const auto [found, is_new] = whole_matches_.try_emplace(&binary);
  if (is_new) found->second = filter_->names_->whole_matches_in(binary);
  return found->second[name];
}

}  // namespace perfsift::profile
