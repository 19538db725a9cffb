#pragma once

#include <string>
#include <vector>

#include "support/sandbox.h"

namespace perfsift::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// One form of each command that reads perf.data.
inline std::vector<std::string> reading_commands() {
  return {"perfsift report", "perfsift script", "perfsift annotate", "perfsift report --format folded",
          "perfsift diff perf.data perf.data"};
}

// Ends a command that hangs, or wants far more memory than its input is worth.
inline std::string within_bounds(const std::string& command, unsigned megabytes = 600) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  megabytes = 0;  // they reserve terabytes
#endif
  return "(ulimit -t 60 -v " + (megabytes == 0 ? "unlimited" : std::to_string(megabytes << 10)) +
         "; timeout 200 " + command + " -j2)";
}

}  // namespace perfsift::test
