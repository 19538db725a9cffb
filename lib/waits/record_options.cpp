#include "waits/record_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace perfsift::waits {

std::vector<std::string> RecordOptions::words() const {
  std::vector<std::string> words = {
      "--switch-events", "--sample-cpu", "-e",
      fmt::format("cpu-clock/freq={}/{}", frequency, access == Access::UserSpace ? "u" : "")};
  const auto add = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
  // Only the kernel's frames of a wake-up are read, so it needs no copy of the stack.
  if (access == Access::Tracepoints)
    add({"-e", "sched:sched_switch", "-e", "sched:sched_waking/call-graph=fp/"});
  if (access == Access::Kernel) add({"-e", "context-switches/period=1/"});
  // The maps of data, which -d adds, name the locks that are variables.
  if (access != Access::UserSpace) add({"-d"});
  // Some kernels refuse a call chain that could have their frames, even for an event in user space.
  if (access == Access::UserSpace) add({"--user-callchains"});
  if (!call_graph.empty()) add({"--call-graph", call_graph});
  if (!buffer_size.empty()) add({"-m", buffer_size});
  return words;
}

std::string record_advice() {
  return fmt::format("use perfsift record --wall COMMAND, which runs: perf record {} COMMAND",
                     fmt::join(RecordOptions().words(), " "));
}

}  // namespace perfsift::waits
