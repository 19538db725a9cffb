#pragma once

#include <string>

#include "base/bytes.h"

namespace perfsift::perfdata {

// The numbers of a header's optional sections.
enum class Feature : uint64_t {
  TracingData = 1,
  BuildIds = 2,
  Hostname = 3,
  OsRelease = 4,
  Version = 5,
  Arch = 6,
  CpuCounts = 7,
  CpuDescription = 8,
  CpuId = 9,
  Memory = 10,
  CommandLine = 11,
  EventNames = 12,
  CpuTopology = 13,
  NumaTopology = 14,
  PmuNames = 16,
  Groups = 17,
  Caches = 20,
  SampleTimes = 21,
  MemoryTopology = 22,
  ClockResolution = 23,
  Directory = 24,
  Compression = 27,
  CpuCapabilities = 28,
  ClockData = 29,
  HybridTopology = 30,
  PmuCapabilities = 31,
  CacheLineSize = 34,
};

// As those sections have them: a size, and that many bytes with zeros at the end.
inline std::string read_string(ByteReader& reader) {
  return std::string(before_nul(reader.bytes(reader.u32())));
}

}  // namespace perfsift::perfdata
