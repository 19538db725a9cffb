#include <fmt/ranges.h>
#include <algorithm>

#include "base/text.h"
#include "perfdata/hardware_text.h"
#include "perfdata/header.h"
#include "perfdata/time_of_day.h"

namespace perfsift::perfdata {
namespace {

std::string seconds_text(uint64_t nanoseconds) {
  return fmt::format("{}.{:06}", nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000 / 1000);
}

std::vector<std::string> describe_groups(const std::vector<Event>& events) {
  std::map<EventId, std::vector<std::string_view>> members;
  for (const Event& event : events)
    if (event.group_leader) members[event.group_leader].push_back(event.name);
  std::vector<std::string> lines;
  lines.reserve(members.size());
  for (const auto& [leader, names] : members)
    lines.push_back(
        fmt::format("# group: {}{{{}}}", events[leader.index()].group_name, fmt::join(names, ",")));
  return lines;
}

// As in perf, it is the file's date. A pipe has none, though it may have read the clock.
std::string capture_date(const Header& header) {
  if (!header.file.modified && !header.clock_reading) return "unknown";
  return local_time_text(
      header.file.modified ? *header.file.modified : wall_time(header.clock_reading->time_of_day),
      "%a %b %e %T %Y");
}

std::vector<std::string> describe_clock(const ClockReading& reading) {
  const std::vector<std::string_view> names = split(
      "realtime monotonic process_cputime thread_cputime monotonic_raw realtime_coarse monotonic_coarse "
      "boottime realtime_alarm boottime_alarm sgi_cycle tai",
      ' ');
  const std::string_view name = reading.clock < names.size() ? names[reading.clock] : "unknown";
  return {
      fmt::format("# clockid: {} ({})", name, reading.clock),
      fmt::format("# reference time: {} = {} (TOD) = {}.{:09} ({})",
                  time_of_day_text(wall_time(reading.time_of_day), false), seconds_text(reading.time_of_day),
                  reading.time / 1'000'000'000, reading.time % 1'000'000'000, name)};
}

}  // namespace

std::vector<std::string> Header::describe(bool in_full) const {
  std::vector<std::string> lines = {"# ========"};
  const auto say = [&]<class Value>(std::string_view label, const Value& value, std::string_view unit = "") {
    if (value != Value{}) lines.push_back(fmt::format("# {} : {}{}", label, value, unit));
  };
  const auto add = [&](std::vector<std::string> more) { std::ranges::move(more, std::back_inserter(lines)); };
  const auto add_hardware = [&](std::initializer_list<Feature> features) {
    for (const Feature feature : features) add(describe_hardware(*this, feature, in_full));
  };
  say("captured on   ", capture_date(*this));
  say("data offset   ", data_offset);
  say("data size     ", data_size);
  say("hostname", hostname);
  say("os release", os_release);
  say("perf version", perf_version);
  say("arch", arch);
  say("nrcpus online", cpus_online);
  say("nrcpus avail", cpus_available);
  say("cpudesc", cpu_description);
  say("cpuid", cpu_id);
  say("total memory", memory_kib, " kB");
  say("cmdline", fmt::to_string(fmt::join(command_line, " ")));
  for (const Event& event : events)
    say("event", fmt::format("name = {}, , id = {{ {} }}, {}", event.name, fmt::join(event.ids, ", "),
                             event.describe()));
  add_hardware({Feature::CpuTopology, Feature::NumaTopology});
  std::string pmus;
  for (const auto& [type, name] : pmu_names)
    pmus += fmt::format("{} {} = {}", pmus.empty() ? "" : ",", name, type);
  if (!pmus.empty()) lines.push_back("# pmu mappings:" + pmus);
  add(describe_groups(events));
  add_hardware({Feature::Caches});
  if (sample_times) {
    say("time of first sample", seconds_text(sample_times->first));
    say("time of last sample", seconds_text(sample_times->last));
    say("sample duration",
        fmt::format("{:10.3f} ms", static_cast<double>(sample_times->last - sample_times->first) / 1e6));
  }
  add_hardware({Feature::MemoryTopology, Feature::ClockResolution});
  if (compression_level) say("compressed", fmt::format("Zstd, level = {}", *compression_level));
  add_hardware({Feature::CpuCapabilities});
  if (clock_reading) add(describe_clock(*clock_reading));
  add_hardware({Feature::HybridTopology, Feature::PmuCapabilities});
  if (cache_line_size != 0) lines.push_back(fmt::format("# cacheline size: {}", cache_line_size));
  lines.insert(lines.end(), {"# ========", "#"});
  return lines;
}

}  // namespace perfsift::perfdata
