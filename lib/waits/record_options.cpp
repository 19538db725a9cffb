#include "waits/record_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace perfsift::waits {

std::vector<std::string> RecordOptions::words() const {
  std::vector<std::string> words = {"--switch-events", "--sample-cpu", "-e",
                                    with_frequency ? "cpu-clock/freq=999/" : "cpu-clock"};
  const auto add = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
  // Only the kernel's frames of a wake-up are read, so it needs no copy of the stack.
  if (access == Access::Tracepoints)
    add({"-e", "sched:sched_switch/period=1/", "-e", "sched:sched_waking/period=1,call-graph=fp/"});
  if (access == Access::Kernel) add({"-e", "context-switches/period=1/"});
  // The maps of data, which -d adds, name the locks that are variables.
  if (access != Access::UserSpace) add({"-d"});
  if (with_call_graph) add({"--call-graph", "dwarf"});
  if (with_buffer_size) add({"-m", "32M"});
  return words;
}

std::string record_advice() {
  return fmt::format("use perfsift record --wall COMMAND, which runs: perf record {} COMMAND",
                     fmt::join(RecordOptions().words(), " "));
}

}  // namespace perfsift::waits
