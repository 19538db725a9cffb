#include "profile/sample_filter.h"
#include <fmt/ranges.h>
#include "base/error.h"
#include "base/text.h"
#include "perfdata/event_name.h"
#include "perfdata/open.h"
#include "profile/name_list.h"
#include "profile/recorded_times.h"
#include "profile/time_ranges.h"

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

std::vector<bool> choose_events(std::span<const std::string> names, const perfdata::Header& header,
                                const std::string& path) {
  std::vector<bool> chosen(names.empty() ? 0 : header.events.size());
  for (const std::string& typed : names) {
    const bool is_exact = std::ranges::count(header.events, typed, &perfdata::Event::name) > 0;
    std::vector<std::string_view> others;
    for (size_t index = 0; index < chosen.size(); ++index) {
      const perfdata::Event& event = header.events[index];
      if (is_exact ? event.name == typed : is_called(event.name, canonical_name(event), typed)) {
        chosen[index] = true;
      } else {
        others.push_back(event.name);
      }
    }
    if (others.size() == chosen.size())
      fail("{}: it has no event '{}', only {}", perfdata::display_name(path), typed, fmt::join(others, ", "));
  }
  return chosen;
}

}  // namespace

bool is_called(std::string_view name, std::string_view canonical_name, std::string_view typed) {
  const bool has_mode = canonical_name.ends_with(":u") || canonical_name.ends_with(":k");
  return typed == name || typed == canonical_name ||
         (has_mode && typed == canonical_name.substr(0, canonical_name.size() - 2));
}

SampleFilter::SampleFilter(const FilterOptions& options, const perfdata::Header& header,
                           const std::string& path)
    : events_(choose_events(options.events, header, path)),
      comms_(parse_name_list(options.comms)),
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
  for (const perfdata::TimeSpan& span : parse_time_ranges(
           options.times, [&] { return sampled_span(header, path); }, [&] { return recorded_start(path); }))
    times_.emplace_back(span.first, span.last);
}

bool SampleFilter::keeps_task(int32_t pid, int32_t tid, std::string_view comm) const {
  return allows(pids_, static_cast<uint64_t>(pid)) && allows(tids_, static_cast<uint64_t>(tid)) &&
         (comms_.empty() || lists(comms_, comm));
}

bool SampleFilter::keeps_cpu(int32_t cpu) const { return allows(cpus_, static_cast<uint64_t>(cpu)); }

bool SampleFilter::is_in_ranges(const perfdata::Stamp& stamp) const {
  return allows(times_, stamp.time) && keeps_cpu(stamp.cpu);
}

}  // namespace perfsift::profile
