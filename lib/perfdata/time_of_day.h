#pragma once

#include <string>

#include "base/wall_time.h"

namespace perfsift::perfdata {

// In the local time zone, by a format of strftime.
std::string local_time_text(WallTime time, const char* format);
// "2026-03-01 12:00:00.123456", or with nine decimals.
std::string time_of_day_text(WallTime time, bool has_nanoseconds);

}  // namespace perfsift::perfdata
