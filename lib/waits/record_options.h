#pragma once

#include <string>
#include <vector>

namespace perfsift::waits {

// What the kernel lets a user record, from the most to the least.
enum class Access : uint8_t { Tracepoints, Kernel, UserSpace };

// The options of perf record that serve the measures best.
struct RecordOptions {
  std::vector<std::string> words() const;

  Access access = Access::Tracepoints;
  std::string frequency = "999";  // of the timer alone: every switch must be sampled
  // Each is left out if it is empty.
  std::string call_graph = "dwarf";
  std::string buffer_size = "32M";
};

// How to make a recording that serves every measure, for a message.
std::string record_advice();

}  // namespace perfsift::waits
