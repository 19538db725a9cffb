#pragma once

#include "report/report.h"

namespace perfsift::pager {

// A row sums up many samples. These stand for it when one instruction or thread is wanted.
struct RowFocus {
  profile::LocationId location;  // with the most of its own cost, or if it has none, of its children's
  int32_t thread = 0;            // the one with the most of its cost
};

RowFocus focus_of(const report::Report& report, const report::Table& table, report::RowId row);

}  // namespace perfsift::pager
