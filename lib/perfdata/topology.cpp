#include "perfdata/topology.h"

#include "perfdata/feature.h"

namespace perfsift::perfdata {

// Each version of perf has appended to it.
CpuTopology read_cpu_topology(ByteReader& reader, uint32_t cpus) {
  const auto read_lists = [&] {
    std::vector<std::string> lists;
    for (uint32_t count = reader.u32(); count > 0; --count) lists.push_back(read_string(reader));
    return lists;
  };
  CpuTopology topology;
  topology.socket_cpus = read_lists();
  topology.core_cpus = read_lists();
  if (reader.remaining() / 8 < cpus) return topology;
  for (uint32_t cpu = 0; cpu < cpus; ++cpu) {
    topology.cores.push_back(reader.read<int32_t>());
    topology.sockets.push_back(reader.read<int32_t>());
  }
  // A pipe pads the section by less than this.
  if (reader.remaining() < 8 + uint64_t{4} * cpus) return topology;
  topology.die_cpus = read_lists();
  if (reader.remaining() / 4 < cpus || topology.die_cpus.empty()) return topology;
  for (uint32_t cpu = 0; cpu < cpus; ++cpu) topology.dies.push_back(reader.read<int32_t>());
  return topology;
}

}  // namespace perfsift::perfdata
