#pragma once

#include "base/row.h"

namespace perfsift::pager {

// The part of `row` in `width` columns from column `left`. Half of a wide character becomes a blank.
Row slice(const Row& row, size_t left, size_t width);

}  // namespace perfsift::pager
