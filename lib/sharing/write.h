#pragma once

#include "base/row.h"
#include "sharing/findings.h"

namespace perfsift::sharing {

void write_text(const Findings& findings, const profile::Naming& naming, RowSink sink);

std::string as_json(const Findings& findings, const profile::Naming& naming);

}  // namespace perfsift::sharing
