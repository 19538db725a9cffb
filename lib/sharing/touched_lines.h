// The samples that have a data address, line by line.
#pragma once

#include "sharing/touches.h"

namespace perfsift::sharing {

struct TouchedLines {
  std::vector<Touch> touches;
  std::vector<std::span<Touch>> lines;  // in no fixed order, each in order of time
};

// Of the events that `is_used` marks.
TouchedLines touches_by_line(const profile::Profile& profile, const std::vector<bool>& is_used,
                             uint32_t line_size, const Workers& workers);

}  // namespace perfsift::sharing
