#include "profile/code_filter.h"
#include <algorithm>
#include "symbols/name_match.h"
#include "symbols/names.h"

namespace perfsift::profile {

CodeFilter::CodeFilter(const FilterOptions& options)
    : dsos_(parse_name_list(options.dsos)), symbols_(parse_name_list(options.symbols)) {}

bool CodeFilter::keeps_binary(const Location& location) const {
  return dsos_.empty() || lists(dsos_, binary_name(location)) || lists(dsos_, binary_path(location));
}

bool CodeMatcher::keeps(const Location& location, const Place& place) {
  if (!filter_->keeps_binary(location)) return false;
  if (filter_->symbols().empty()) return true;
  if (place.symbol == nullptr) return lists(filter_->symbols(), nameless_label(location));
  if (is_named(place.symbol->raw_name)) return true;
  const auto [aliases, is_new] = aliases_.try_emplace(location.binary);
  // Each name costs a pass over the symbol tables, and a long list comes from a tool that has the right ones.
  constexpr size_t most_names_with_aliases = 16;
  if (is_new && filter_->symbols().size() <= most_names_with_aliases)
    for (const std::string& name : filter_->symbols())
      std::ranges::copy(symbols::addresses_of_alias(*location.binary, name),
                        std::back_inserter(aliases->second));
  return std::ranges::count(aliases->second, place.symbol->start) > 0;
}

bool CodeMatcher::keeps_inlined(const Location& location, std::string_view raw_name) {
  return filter_->keeps_binary(location) && (filter_->symbols().empty() || is_named(raw_name));
}

bool CodeMatcher::is_named(std::string_view raw_name) {
  const auto [verdict, is_new] = verdicts_.try_emplace(raw_name);
  if (!is_new) return verdict->second;
  const std::string name = symbols::demangle(raw_name);
  const auto answers = [&](const std::string& typed) { return symbols::answers_to(name, typed); };
  return verdict->second =
             lists(filter_->symbols(), raw_name) || std::ranges::any_of(filter_->symbols(), answers);
}

}  // namespace perfsift::profile
