#include "profile/coverage.h"

#include <utility>

namespace perfsift::profile {

std::string_view name_of(Gap gap) {
  constexpr std::string_view names[] = {
      "whole",       "unusable_binary", "no_symbol",         "unlisted_jit_code",
      "unmapped",    "guest",           "caller_in_no_code", "lost_callers",
      "no_callers",  "stack_copy",      "unreadable_stack",  "no_unwind_rules",
      "other_stack", "no_unwinder",     "chain_limit"};
  static_assert(std::size(names) == static_cast<size_t>(Gap::ChainLimit) + 1);
  return names[static_cast<size_t>(gap)];
}

uint64_t EventCoverage::samples() const {
  uint64_t all = 0;
  for (const auto& [gaps, count] : samples_by_gaps) all += count;
  return all;
}

void Coverage::keep_samples_in(FunctionRef<bool(const symbols::Binary*)> keeps) {
  for (auto& [id, event] : events)
    std::erase_if(event.samples_by_gaps, [&](const auto& entry) { return !keeps(entry.first.own.binary); });
}

void Coverage::excuse(FunctionRef<bool(const CodeGap&)> is_excused) {
  for (auto& [id, event] : events) {
    for (const auto& [old_gaps, count] : std::exchange(event.samples_by_gaps, {})) {
      SampleGaps gaps = old_gaps;
      for (CodeGap* code : {&gaps.own, &gaps.callers})
        if (is_excused(*code)) *code = {};
      event.samples_by_gaps[gaps] += count;
    }
  }
}

}  // namespace perfsift::profile
