#include "perfdata/header.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "perfdata/feature.h"
#include "perfdata/tracepoints.h"

namespace perfsift::perfdata {
namespace {

void read_event_names(Header& header, ByteReader& reader) {
  const uint32_t count = reader.u32();
  const uint32_t attr_size = reader.u32();
  for (uint32_t index = 0; index < count; ++index) {
    reader.skip(attr_size);
    const uint32_t id_count = reader.u32();
    std::string name = read_string(reader);
    const Bytes ids = reader.array(id_count, 8);
    if (count == header.events.size()) {
      header.events[index].name = std::move(name);
    } else if (!ids.empty()) {
      header.names_by_id[load<uint64_t>(ids.data(), reader.order())] = std::move(name);
    }
  }
}

void read_groups(Header& header, ByteReader& reader) {
  for (uint32_t count = reader.u32(); count > 0; --count) {
    const std::string name = read_string(reader);
    const size_t leader = reader.u32();
    const size_t end = leader + reader.u32();
    if (leader >= end || end > header.events.size()) fail("a group has events that do not exist");
    header.events[leader].group_name = name == "{anon_group}" ? "" : name;
    for (size_t member = leader; member < end && !header.events[member].group_leader; ++member)
      header.events[member].group_leader = EventId(leader);
  }
}

void read_build_ids(Header& header, ByteReader& reader) {
  while (!reader.at_end()) {
    reader.skip(4);
    const uint16_t misc = reader.u16();
    header.add_build_id({RecordType::Unknown, misc, reader.bytes(reader.u16() - record_header_size)});
    header.build_ids_in_trailer = header.build_ids.size();
  }
}

}  // namespace

void Header::add_feature(uint64_t feature, Bytes section) {
  if (section.empty()) return;
  ByteReader reader(section, byte_order, "a feature section");
  switch (Feature{feature}) {
    case Feature::TracingData: tracing_data.assign(section.begin(), section.end()); break;
    case Feature::BuildIds: read_build_ids(*this, reader); break;
    case Feature::Hostname: hostname = read_string(reader); break;
    case Feature::OsRelease: os_release = read_string(reader); break;
    case Feature::Version: perf_version = read_string(reader); break;
    case Feature::Arch: arch = read_string(reader); break;
    case Feature::CpuCounts:
      cpus_available = reader.u32();
      cpus_online = reader.u32();
      break;
    case Feature::CpuDescription: cpu_description = read_string(reader); break;
    case Feature::CpuId: cpu_id = read_string(reader); break;
    case Feature::Memory: memory_kib = reader.u64(); break;
    case Feature::CommandLine:
      for (uint32_t count = reader.u32(); count > 0; --count) command_line.push_back(read_string(reader));
      break;
    case Feature::EventNames: read_event_names(*this, reader); break;
    case Feature::CpuTopology: topology = read_cpu_topology(reader, cpus_available); break;
    case Feature::NumaTopology:
    case Feature::Caches:
    case Feature::MemoryTopology:
    case Feature::ClockResolution:
    case Feature::CpuCapabilities:
    case Feature::HybridTopology:
    case Feature::PmuCapabilities: other_features[feature].assign(section.begin(), section.end()); break;
    case Feature::Directory: has_buffer_files = reader.u64() == 1; break;
    case Feature::PmuNames:
      for (uint32_t count = reader.u32(); count > 0; --count) {
        const uint32_t type = reader.u32();
        pmu_names[type] = read_string(reader);
      }
      break;
    case Feature::Groups: read_groups(*this, reader); break;
    case Feature::SampleTimes:
      if (const TimeSpan span{reader.u64(), reader.u64()}; span.last > 0) sample_times = span;
      break;
    case Feature::Compression:
      reader.skip(8);
      compression_level = reader.u32();
      break;
    case Feature::ClockData: {
      reader.skip(4);  // the version
      clock_reading = ClockReading{reader.u32(), reader.u64(), reader.u64()};
      const uint64_t time_of_day = clock_reading->time_of_day;
      clock_start = wall_time(time_of_day - std::min(clock_reading->time, time_of_day));
      break;
    }
    case Feature::CacheLineSize:
      if (const uint32_t size = reader.u32(); std::has_single_bit(size)) cache_line_size = size;
      break;
  }
}

void Header::add_record(const Record& record) {
  constexpr uint64_t update_of_name = 2;
  constexpr uint32_t first_attr_size = 64;
  ByteReader reader(record.body, byte_order, "a header record");
  if (record.type == RecordType::Attr) {
    reader.skip(4);
    const uint32_t size = std::max(reader.u32(), first_attr_size);
    reader.seek(0);
    Event& event = events.emplace_back(reader.bytes(size), byte_order);
    while (reader.remaining() >= 8) event.ids.push_back(reader.u64());
  } else if (record.type == RecordType::Feature) {
    const uint64_t feature = reader.u64();
    add_feature(feature, reader.rest());
  } else if (record.type == RecordType::EventUpdate && reader.u64() == update_of_name) {
    const uint64_t id = reader.u64();
    names_by_id[id] = before_nul(reader.rest());
  }
}

void Header::add_build_id(const Record& record) {
  ByteReader reader(record.body, byte_order, "a build id");
  // perf inject marks a host's file as a guest's if it first meets it among a kernel sample's callers.
  constexpr int32_t host = -1;
  if (reader.read<int32_t>() != host && mode_of(record.misc) >= CpuMode::GuestKernel) return;
  const Bytes padded = reader.bytes(24);
  const size_t size = (record.misc & misc::build_id_size) != 0 ? std::min<size_t>(padded[20], 20) : 20;
  const std::string_view path = before_nul(reader.rest());
  // In a file, perf inject writes each id in both places.
  const auto trailer =
      std::span(build_ids).first(record.type == RecordType::BuildId ? build_ids_in_trailer : 0);
  const std::pair entry(std::string(path), BuildId(padded.first(size)));
  if (record.type == RecordType::BuildId) has_injected_build_ids = true;
  if (entry.second != BuildId() && std::ranges::count(trailer, entry) == 0) build_ids.push_back(entry);
}

void Header::complete() {
  std::optional<Tracepoints> tracepoints;
  for (Event& event : events) {
    for (const uint64_t id : event.ids)
      if (auto named = names_by_id.extract(id)) event.name = std::move(named.mapped());
    if (const auto pmu = pmu_names.find(static_cast<uint32_t>(event.type)); pmu != pmu_names.end())
      event.pmu = pmu->second;
    if (event.name.empty() && event.type == EventType::Tracepoint) {
      if (!tracepoints) tracepoints.emplace(tracing_data);
      event.name = tracepoints->name(event.config);
    }
    if (event.name.empty()) event.name = event.derived_name();
  }
}

}  // namespace perfsift::perfdata
