#include "perfdata/hardware_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace perfsift::perfdata {
namespace {

using Lines = std::vector<std::string>;

Lines describe_cpus(const CpuTopology& topology) {
  Lines lines;
  for (const auto& [label, lists] : {std::pair{"sockets", &topology.socket_cpus},
                                     {"dies   ", &topology.die_cpus},
                                     {"threads", &topology.core_cpus}})
    for (const std::string& cpus : *lists) lines.push_back(fmt::format("# sibling {} : {}", label, cpus));
  if (topology.cores.empty()) lines.emplace_back("# Core ID and Socket ID information is not available");
  for (size_t cpu = 0; cpu < topology.cores.size(); ++cpu)
    lines.push_back(fmt::format("# CPU {}: Core ID {}, {}Socket ID {}", cpu, topology.cores[cpu],
                                topology.dies.empty() ? "" : fmt::format("Die ID {}, ", topology.dies[cpu]),
                                topology.sockets[cpu]));
  return lines;
}

Lines describe_numa_nodes(ByteReader& reader) {
  Lines lines;
  for (uint32_t count = reader.u32(); count > 0; --count) {
    const uint32_t node = reader.u32();
    const uint64_t total = reader.u64();
    lines.push_back(
        fmt::format("# node{} meminfo  : total = {} kB, free = {} kB", node, total, reader.u64()));
    lines.push_back(fmt::format("# node{} cpu list : {}", node, read_string(reader)));
  }
  return lines;
}

Lines describe_caches(ByteReader& reader) {
  Lines lines = {"# CPU cache info:"};
  reader.skip(4);  // the version
  for (uint32_t count = reader.u32(); count > 0; --count) {
    const uint32_t level = reader.u32();
    reader.skip(12);  // the size of a line, the sets and the ways
    const std::string type = read_string(reader);
    const std::string size = read_string(reader);
    lines.push_back(fmt::format("#  L{} {:15} {:>8} [{}]", level, type, size, read_string(reader)));
  }
  return lines;
}

// A node has a bitmap of the blocks that are its own.
std::string describe_memory_node(ByteReader& reader, uint64_t block_size) {
  const uint64_t node = reader.u64();
  reader.skip(8);  // the number of bits, which the bitmap repeats
  const uint64_t bits = reader.u64();
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  uint64_t blocks = 0;
  for (uint64_t bit = 0, word = 0; bit < bits; ++bit) {
    if (bit % 64 == 0) word = reader.u64();
    if ((word >> bit % 64 & 1) == 0) continue;
    ++blocks;
    if (ranges.empty() || ranges.back().second + 1 != bit) ranges.emplace_back(bit, bit);
    ranges.back().second = bit;
  }
  std::string list;
  for (const auto& [first, last] : ranges)
    list +=
        fmt::format("{}{}{}", list.empty() ? "" : ",", first, first == last ? "" : fmt::format("-{}", last));
  const uint64_t size = blocks * block_size;
  return fmt::format("#  {:3} [{}]: {}", node, size == 0 ? "0B" : page_size_text(size), list);
}

Lines describe_memory_nodes(ByteReader& reader) {
  reader.skip(8);  // the version
  const uint64_t block_size = reader.u64();
  uint64_t count = reader.u64();
  Lines lines = {fmt::format("# memory nodes (nr {}, block size {:#x}):", count, block_size)};
  for (; count > 0; --count) lines.push_back(describe_memory_node(reader, block_size));
  return lines;
}

Lines describe_clock_resolution(ByteReader& reader) {
  return {fmt::format("# clockid frequency: {:g} MHz",
                      1e3 / static_cast<double>(std::max<uint64_t>(reader.u64(), 1)))};
}

std::string read_capabilities(ByteReader& reader) {
  std::string list;
  for (uint32_t count = reader.u32(); count > 0; --count) {
    const std::string name = read_string(reader);
    list += fmt::format("{}{}={}", list.empty() ? "" : ", ", name, read_string(reader));
  }
  return list.empty() ? "not available" : list;
}

Lines describe_cpu_capabilities(ByteReader& reader) {
  return {"# cpu pmu capabilities: " + read_capabilities(reader)};
}

Lines describe_pmu_capabilities(ByteReader& reader) {
  Lines lines;
  for (uint32_t count = reader.u32(); count > 0; --count) {
    const std::string list = read_capabilities(reader);
    lines.push_back(fmt::format("# {} pmu capabilities: {}", read_string(reader), list));
  }
  return lines;
}

Lines describe_kinds_of_core(ByteReader& reader) {
  Lines lines = {"# hybrid cpu system:"};
  for (uint32_t count = reader.u32(); count > 0; --count) {
    const std::string pmu = read_string(reader);
    lines.push_back(fmt::format("# {} cpu list : {}", pmu, read_string(reader)));
  }
  return lines;
}

struct HardwareSection {
  Feature feature;
  std::string_view name;
  bool is_long;
  Lines (*describe)(ByteReader&);
};

constexpr HardwareSection hardware_sections[] = {
    {Feature::NumaTopology, "NUMA_TOPOLOGY", true, describe_numa_nodes},
    {Feature::Caches, "CACHE", true, describe_caches},
    {Feature::MemoryTopology, "MEM_TOPOLOGY", true, describe_memory_nodes},
    {Feature::ClockResolution, "CLOCKID", false, describe_clock_resolution},
    {Feature::CpuCapabilities, "CPU_PMU_CAPS", false, describe_cpu_capabilities},
    {Feature::HybridTopology, "HYBRID_TOPOLOGY", true, describe_kinds_of_core},
    {Feature::PmuCapabilities, "PMU_CAPS", false, describe_pmu_capabilities}};

Lines mention_of(std::string_view name) {
  return {fmt::format("# {} info available, use -I to display", name)};
}

}  // namespace

Lines describe_hardware(const Header& header, Feature feature, bool in_full) {
  if (feature == Feature::CpuTopology && !header.topology.socket_cpus.empty())
    return in_full ? describe_cpus(header.topology) : mention_of("CPU_TOPOLOGY");
  const auto bytes = header.other_features.find(static_cast<uint64_t>(feature));
  const auto* section = std::ranges::find(hardware_sections, feature, &HardwareSection::feature);
  if (bytes == header.other_features.end() || section == std::end(hardware_sections)) return {};
  if (section->is_long && !in_full) return mention_of(section->name);
  try {
    ByteReader reader(bytes->second, header.byte_order, "a feature section");
    return section->describe(reader);
  } catch (const Error&) {
    return {fmt::format("# {} info is damaged", section->name)};
  }
}

}  // namespace perfsift::perfdata
