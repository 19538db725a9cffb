#pragma once

// The lines of --header about the recorded machine's hardware, in the words of perf.

#include <string>
#include <vector>

#include "perfdata/feature.h"
#include "perfdata/header.h"

namespace perfsift::perfdata {

// None if the header lacks the feature. Without `in_full`, one line stands for a long list.
std::vector<std::string> describe_hardware(const Header& header, Feature feature, bool in_full);

}  // namespace perfsift::perfdata
