#include "perfdata/event_name.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace perfsift::perfdata {
namespace {

// perf adds its own modifiers after the user's, as in "cycles:P:u".
std::string_view without_modifiers(std::string_view name, size_t from = 0) {
  for (size_t colon = name.rfind(':'); colon != std::string_view::npos && colon >= from;
       colon = name.rfind(':')) {
    if (name.find_first_not_of("ukhIGHpPSDWebRX", colon + 1) != std::string_view::npos) break;
    name = name.substr(0, colon);
  }
  return name;
}

// It says how to sample, and not what to count.
bool is_sampling_term(std::string_view term) {
  static constexpr auto keys =
      std::to_array<std::string_view>({"period", "freq", "precise", "precise_ip", "call-graph", "stack-size",
                                       "max-stack", "time", "branch_type", "inherit", "no-inherit",
                                       "overwrite", "no-overwrite", "nr", "aux-output", "aux-sample-size"});
  return std::ranges::find(keys, term.substr(0, term.find('='))) != keys.end();
}

std::string without_sampling_options(std::string_view name, EventType type) {
  const size_t open = name.find('/');
  const size_t close = name.rfind('/');
  // The first colon of a tracepoint is that of "system:name".
  const size_t modifiers_from = type == EventType::Tracepoint ? name.find(':') + 1 : 0;
  if (open == close) return std::string(without_modifiers(name, modifiers_from));

  std::vector<std::string_view> terms;
  for (const std::string_view term : split(name.substr(open + 1, close - open - 1), ','))
    if (!is_sampling_term(term)) terms.push_back(without_modifiers(term));
  const std::string_view head = without_modifiers(name.substr(0, open), modifiers_from);
  // "ibs_op//" is a whole event, where "mem-loads/period=9/" is one with a term.
  const bool had_terms = close > open + 1;
  if (terms.empty() && had_terms && (type <= EventType::Breakpoint)) return std::string(head);
  return fmt::format("{}/{}/", head, fmt::join(terms, ","));
}

}  // namespace

std::string canonical_name(const Event& event) {
  const bool is_generic = event.type == EventType::Hardware || event.type == EventType::Software ||
                          event.type == EventType::Cache;
  // On a hybrid CPU, the top half of config picks a kind of core, which only the recorded name spells out.
  const std::string name = without_sampling_options(
      is_generic && event.config >> 32 == 0 ? event.derived_name() : event.name, event.type);
  return name + (event.excludes_kernel() ? ":u" : event.excludes_user() ? ":k" : "");
}

}  // namespace perfsift::perfdata
