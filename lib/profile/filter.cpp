#include "profile/filter.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "perfdata/open.h"
#include "profile/time_ranges.h"
#include "symbols/name_match.h"
#include "symbols/names.h"

namespace perfsift::profile {
namespace {

using Range = std::pair<uint64_t, uint64_t>;

std::vector<Range> parse_numbers(std::string_view option, std::string_view list) {
  std::vector<Range> ranges;
  for (const std::string_view item : parse_name_list(list)) {
    const size_t dash = item.find('-');
    const auto first = parse_integer<uint64_t>(item.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_integer<uint64_t>(item.substr(dash + 1));
    if (!first || !last || *first > *last)
      fail("{}: '{}' is neither a number nor a range such as 2-5", option, item);
    ranges.emplace_back(*first, *last);
  }
  return ranges;
}

bool allows(const std::vector<Range>& ranges, uint64_t value) {
  return ranges.empty() || std::ranges::any_of(ranges, [&](const Range& range) {
           return range.first <= value && value <= range.second;
         });
}

}  // namespace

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

SampleFilter::SampleFilter(const FilterOptions& options, const perfdata::Header& header,
                           const std::string& path)
    : comms_(parse_name_list(options.comms)),
      pids_(parse_numbers("--pid", options.pids)),
      tids_(parse_numbers("--tid", options.tids)),
      cpus_(parse_numbers("--cpu", options.cpus)) {
  const auto require = [&](uint64_t field, std::string_view message) {
    if (std::ranges::none_of(header.events, [&](const perfdata::Event& event) { return event.has(field); }))
      fail("{}: {}", perfdata::display_name(path), message);
  };
  if (!cpus_.empty())
    require(perfdata::field::cpu, "--cpu needs each sample's CPU; record with --sample-cpu");
  if (options.times.empty()) return;
  require(perfdata::field::time, "--time needs each sample's time; record with -T");
  for (const perfdata::TimeSpan& span :
       parse_time_ranges(options.times, [&] { return sampled_span(header, path); }))
    times_.emplace_back(span.first, span.last);
}

bool SampleFilter::keeps_task(int32_t pid, int32_t tid, std::string_view comm) const {
  return allows(pids_, static_cast<uint64_t>(pid)) && allows(tids_, static_cast<uint64_t>(tid)) &&
         (comms_.empty() || lists(comms_, comm));
}

bool SampleFilter::is_in_ranges(const perfdata::Stamp& stamp) const {
  return allows(times_, stamp.time) && allows(cpus_, static_cast<uint64_t>(stamp.cpu));
}

}  // namespace perfsift::profile
