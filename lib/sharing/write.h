#pragma once

#include "base/row.h"
#include "sharing/findings.h"

namespace perfsift::sharing {

void write_text(const profile::Profile& profile, const Findings& findings, const profile::Naming& naming,
                RowSink sink);

std::string as_json(const profile::Profile& profile, const Findings& findings, const profile::Naming& naming);

}  // namespace perfsift::sharing
