#pragma once

#include <string>

#include "perfdata/event.h"

namespace perfsift::perfdata {

// What the event counts, spelt in one way however it was sampled, so that two recordings can be matched:
// "cycles" for "cycles:ppp" and "cpu_core/cycles/" for "cpu_core/cycles:P/". It ends in ":u" or ":k" if the
// event leaves out the other mode.
std::string canonical_name(const Event& event);

}  // namespace perfsift::perfdata
