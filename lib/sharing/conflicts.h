// Whether the touches of one line show that threads fought over it. Each judge sets their `conflict`, and
// returns how many of them are evidence. With none, the line is not contended.
#pragma once

#include "sharing/activity.h"
#include "sharing/touches.h"

namespace perfsift::sharing {

// Both take the touches in order of time. `running_gap` is the activity's for the event.
size_t judge_by_times(std::span<Touch> touches, const Activity& activity, profile::EventId event,
                      uint64_t running_gap);
size_t judge_by_hitm(std::span<Touch> touches, uint32_t line_size);

}  // namespace perfsift::sharing
