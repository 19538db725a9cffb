#pragma once

#include <vector>

#include "base/bytes.h"

namespace perfsift::perfdata {

// The socket of each of `cpus` CPUs from the CPU_TOPOLOGY feature, with -1 for one that is offline. Empty if
// an old perf left them out. Throws Error if the feature is damaged.
std::vector<int32_t> read_cpu_sockets(ByteReader& reader, uint32_t cpus);

}  // namespace perfsift::perfdata
