#pragma once

#include <string>
#include <vector>

#include "base/function_ref.h"
#include "perfdata/header.h"

namespace perfsift::profile {

// The spans that a --time option names, ends included. `whole` is called only for percentages, and `start`
// only for times with a plus sign, which count from it. Throws Error for anything else.
std::vector<perfdata::TimeSpan> parse_time_ranges(std::string_view text,
                                                  FunctionRef<perfdata::TimeSpan()> whole,
                                                  FunctionRef<uint64_t()> start);

// "100ms", "2s", "50us" or "10ns" in nanoseconds. Throws Error for anything else, or zero.
uint64_t parse_duration(std::string_view text);

}  // namespace perfsift::profile
