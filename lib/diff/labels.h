#pragma once

#include "diff/run.h"

namespace perfsift::diff {

// A report adds to a name only what tells it from the others in that report: "helper [a.c]", "a/util.c". So
// one run may have an addition that another lacks. This takes away each addition that is not in all the runs
// with that name, which makes one row of what some run could not tell apart.
void drop_unshared_labels(std::span<Run> runs);

}  // namespace perfsift::diff
