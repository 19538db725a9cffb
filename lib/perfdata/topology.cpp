#include "perfdata/topology.h"

namespace perfsift::perfdata {

std::vector<int32_t> read_cpu_sockets(ByteReader& reader, uint32_t cpus) {
  // Two lists of strings come first: the CPUs that share a socket, and those that share a core.
  for (int list = 0; list < 2; ++list)
    for (uint32_t count = reader.u32(); count > 0; --count) reader.skip(reader.u32());
  std::vector<int32_t> sockets;
  if (reader.remaining() / 8 < cpus) return sockets;
  for (uint32_t cpu = 0; cpu < cpus; ++cpu) {
    reader.skip(4);  // the core
    sockets.push_back(reader.read<int32_t>());
  }
  return sockets;
}

}  // namespace perfsift::perfdata
