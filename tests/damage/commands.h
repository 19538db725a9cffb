#pragma once

#include <string>
#include <vector>

#include "support/made_recording.h"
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

// Ends a command that hangs, or wants far more memory than its input is worth. Sanitizers reserve terabytes.
inline std::string within_bounds(const std::string& command) {
  return std::string("(ulimit -t 60") + (is_sanitized ? "" : " -v 600000") + "; timeout 200 " + command +
         " -j2)";
}

class Sampled : public Sandbox {
 public:
  // Writes perf.data, with one sample at the start of a library's function.
  void sample_function(const std::string& library, const std::string& function) const {
    MadeRecording made;
    made.map(1, path(library));
    made.hit(1, MadeRecording::base + address_in(library, function).value);
    write("perf.data", made.as_pipe());
  }
};

}  // namespace perfsift::test
