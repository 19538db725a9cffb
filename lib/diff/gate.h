#pragma once

#include "diff/comparison.h"

namespace perfsift::diff {

// Decides which of the judged rows fail --fail-above. `whole` is the base's total, in the unit of the rows.
void mark_failures(EventChange& change, double whole, const Options& options);

}  // namespace perfsift::diff
