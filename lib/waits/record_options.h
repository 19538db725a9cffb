#pragma once

#include <string>
#include <vector>

namespace perfsift::waits {

// What the kernel lets a user record, from the most to the least.
enum class Access : uint8_t { Tracepoints, Kernel, UserSpace };

// The options of perf record that serve the measures best. Where the user chooses the call graphs, the
// frequency or the buffer size, those are left out.
struct RecordOptions {
  std::vector<std::string> words() const;

  Access access = Access::Tracepoints;
  bool with_call_graph = true;
  bool with_frequency = true;
  bool with_buffer_size = true;
};

// How to make a recording that serves every measure, for a message.
std::string record_advice();

}  // namespace perfsift::waits
