// The times that a recording spans, for those who need them before it has been read.
#pragma once

#include <string>

#include "perfdata/header.h"

namespace perfsift::profile {

// False for a pipe.
bool can_be_read_again(const std::string& path);

// From the first sample to the last. Reads the recording if its header does not say.
perfdata::TimeSpan sampled_span(const perfdata::Header& header, const std::string& path);
// From the first record that has a time, of whatever type, to the last. Both read the recording.
perfdata::TimeSpan recorded_span(const std::string& path);
uint64_t recorded_start(const std::string& path);

}  // namespace perfsift::profile
