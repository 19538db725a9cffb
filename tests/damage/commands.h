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

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

// Ends a command that hangs, or wants far more memory than its input is worth. Sanitizers reserve terabytes.
inline std::string within_bounds(const std::string& command) {
  return std::string("(ulimit -t 60") + (is_sanitized ? "" : " -v 600000") + "; timeout 200 " + command +
         " -j2)";
}

}  // namespace perfsift::test
