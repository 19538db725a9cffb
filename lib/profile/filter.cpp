#include "profile/filter.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "perfdata/open.h"
#include "profile/time_ranges.h"
#include "symbols/name_match.h"
#include "symbols/names.h"

namespace perfsift::profile {
namespace {

using Range = std::pair<uint64_t, uint64_t>;

void add_list_item(std::string_view item, std::vector<std::string>& items) {
  constexpr std::string_view file_prefix = "file://";
  if (!item.starts_with(file_prefix)) {
    if (!item.empty()) items.emplace_back(item);
    return;
  }
  const std::string path(item.substr(file_prefix.size()));
  const std::string text = FileDescriptor::open(path).read_all();
  const std::vector<std::string_view> lines = split(without_byte_order_mark(text), '\n');
  if (lines.empty()) fail("{}: the list is empty", path);
  if (text.find('\0') != std::string::npos) fail("{}: the list is not UTF-8 text", path);
  if (lines[0].find('\r') != std::string_view::npos)
    fail("{}: its lines end in a bare carriage return", path);
  items.insert(items.end(), lines.begin(), lines.end());
}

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

bool lists(const std::vector<std::string>& sorted, std::string_view name) {
  return std::ranges::binary_search(sorted, name, std::less<>());
}

}  // namespace

std::vector<std::string> parse_name_list(std::string_view list) {
  std::vector<std::string> items;
  size_t start = 0;
  int depth = 0;
  for (size_t index = 0; index < list.size(); ++index) {
    const bool is_operator =
        list.substr(0, index).ends_with("operator") || list.substr(0, index).ends_with("operator<");
    if (list[index] == '(' || (list[index] == '<' && !is_operator)) ++depth;
    if ((list[index] == ')' || list[index] == '>') && depth > 0) --depth;
    if (list[index] != ',' || depth > 0) continue;
    add_list_item(trim(list.substr(start, index - start)), items);
    start = index + 1;
  }
  add_list_item(trim(list.substr(start)), items);
  std::ranges::sort(items);
  return items;
}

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
