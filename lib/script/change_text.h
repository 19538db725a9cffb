#pragma once

#include <string>

#include "perfdata/change.h"

namespace perfsift::script {

// "PERF_RECORD_MMAP2 ...", as BOLT and llvm-profgen read it.
std::string describe(const perfdata::Change& change);

}  // namespace perfsift::script
