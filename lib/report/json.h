#pragma once

#include "base/output.h"
#include "report/report.h"

namespace perfsift::report {

// Goes up when a member changes its meaning or goes away. docs/report-json.md has the schema.
constexpr int json_version = 1;

// The report's tables must have one event each (Grouping::Apart).
void write_json(const Report& report, Output& output);

}  // namespace perfsift::report
