#pragma once

#include "base/output.h"
#include "report/report.h"

namespace perfsift::report {

// The report's tables must have one event each (Grouping::Apart). Call graphs are left out.
void write_csv(const Report& report, Output& output);

}  // namespace perfsift::report
