#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace perfsift::perfdata {

// What an old perf left out is empty.
struct CpuTopology {
  // Lists such as "0-7,16-23": the CPUs of each socket, die or core.
  std::vector<std::string> socket_cpus;
  std::vector<std::string> die_cpus;
  std::vector<std::string> core_cpus;
  // Ids by CPU, with -1 for one that is offline.
  std::vector<int32_t> sockets;
  std::vector<int32_t> dies;
  std::vector<int32_t> cores;
};

// The CPU_TOPOLOGY feature of a machine with `cpus` CPUs. Throws Error if it is damaged.
CpuTopology read_cpu_topology(ByteReader& reader, uint32_t cpus);

}  // namespace perfsift::perfdata
