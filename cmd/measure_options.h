#pragma once

#include "input.h"

namespace perfsift::cmd {

// --off-cpu, --wall, --latency and --critical-path, which choose the plan's cost.
OptionGroup measure_options(Input& input, Aspect aspect);

}  // namespace perfsift::cmd
