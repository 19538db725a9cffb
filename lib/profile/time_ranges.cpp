#include "profile/time_ranges.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace perfsift::profile {
namespace {

using perfdata::TimeSpan;

// A decimal number times 10^digits, exactly: doubles lose the nanoseconds of a long uptime.
std::optional<uint64_t> parse_fixed(std::string_view text, size_t digits) {
  const size_t point = std::min(text.find('.'), text.size());
  std::string fraction(text.substr(std::min(point + 1, text.size())));
  if (text.empty() || fraction.size() > digits) return std::nullopt;
  fraction.resize(digits, '0');
  return parse_integer<uint64_t>(std::string(text.substr(0, point)) + fraction);
}

std::optional<uint64_t> parse_time(std::string_view text, uint64_t start) {
  if (!text.starts_with('+')) return parse_fixed(text, 9);
  const std::optional<uint64_t> offset = parse_fixed(text.substr(1), 9);
  return offset && *offset <= UINT64_MAX - start ? std::optional(start + *offset) : std::nullopt;
}

std::optional<TimeSpan> parse_seconds(std::string_view range, uint64_t start) {
  const size_t comma = range.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const auto first = comma == 0 ? 0 : parse_time(trim(range.substr(0, comma)), start);
  const auto last = comma + 1 == range.size() ? UINT64_MAX : parse_time(trim(range.substr(comma + 1)), start);
  if (!first || !last || *first > *last) return std::nullopt;
  return TimeSpan{*first, *last};
}

std::optional<TimeSpan> parse_percentages(std::string_view range, TimeSpan whole) {
  constexpr uint64_t all = 100'000'000;
  const auto percentage = [](std::string_view text) {
    return text.ends_with('%') ? parse_fixed(text.substr(0, text.size() - 1), 6) : std::nullopt;
  };
  const size_t mark = std::min(range.find_first_of("/-"), range.size());
  std::optional<uint64_t> from = percentage(range.substr(0, mark));
  std::optional<uint64_t> to;
  if (!from || *from > all) return std::nullopt;
  if (mark < range.size() && range[mark] == '-') {
    to = percentage(range.substr(mark + 1));
  } else if (const auto slice = mark < range.size() ? parse_integer<uint32_t>(range.substr(mark + 1)) : 1;
             slice > 0U) {
    to = *from * *slice;
    from = *to - *from;
  }
  if (!to || *from >= *to || *to > all) return std::nullopt;
  const auto time_at = [&](uint64_t share) {
    const uint64_t length = whole.last - whole.first;
    return whole.first + length / all * share + length % all * share / all;
  };
  // Slices that touch share no sample.
  return TimeSpan{time_at(*from), time_at(*to) - (*to < all ? 1 : 0)};
}

}  // namespace

std::vector<TimeSpan> parse_time_ranges(std::string_view text, FunctionRef<TimeSpan()> whole,
                                        FunctionRef<uint64_t()> start) {
  const bool in_percent = text.find('%') != std::string_view::npos;
  const TimeSpan span = in_percent ? whole() : TimeSpan();
  const uint64_t origin = !in_percent && text.find('+') != std::string_view::npos ? start() : 0;
  std::vector<TimeSpan> spans;
  // A lone range may have a blank after its comma.
  const char between = in_percent ? ',' : std::ranges::count(text, ',') == 1 ? '\0' : ' ';
  for (const std::string_view range : split(text, between)) {
    const std::optional<TimeSpan> parsed =
        in_percent ? parse_percentages(range, span) : parse_seconds(range, origin);
    if (!parsed)
      fail(
          "--time: cannot use '{}'; give START,STOP in seconds, +START,+STOP from the start, or a share such "
          "as 10%/2 or 0%-10%",
          range);
    spans.push_back(*parsed);
  }
  return spans;
}

uint64_t parse_duration(std::string_view text) {
  for (const auto& [unit, digits] :
       {std::pair<std::string_view, size_t>{"ns", 0}, {"us", 3}, {"ms", 6}, {"s", 9}})
    if (text.ends_with(unit))
      if (const auto length = parse_fixed(text.substr(0, text.size() - unit.size()), digits); length > 0U)
        return *length;
  fail("'{}' is no length of time, such as 100ms or 2s", text);
}

}  // namespace perfsift::profile
