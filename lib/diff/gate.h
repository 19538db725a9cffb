#pragma once

#include "diff/comparison.h"

namespace perfsift::diff {

// Decides which of the judged rows fail --fail-above. `whole` is the base's total, in the unit of the rows.
void mark_failures(EventChange& change, double whole, const Options& options);

// Whether it would fail if the samples that were lost or throttled were known to be like the rest.
bool would_fail_if_whole(EventChange change, double whole, const Options& options);

}  // namespace perfsift::diff
