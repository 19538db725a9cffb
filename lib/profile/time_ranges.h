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

// False for a pipe.
bool can_be_read_again(const std::string& path);

// From the first sample to the last. Reads the recording if its header does not say.
perfdata::TimeSpan sampled_span(const perfdata::Header& header, const std::string& path);
// From the first record that has a time, of whatever type, to the last. Both read the recording.
perfdata::TimeSpan recorded_span(const std::string& path);
uint64_t recorded_start(const std::string& path);

}  // namespace perfsift::profile
