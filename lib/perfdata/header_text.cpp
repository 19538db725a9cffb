#include <fmt/ranges.h>
#include <algorithm>
#include "perfdata/header.h"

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

}  // namespace

std::vector<std::string> Header::describe() const {
  std::vector<std::string> lines = {"# ========"};
  const auto say = [&]<class Value>(std::string_view label, const Value& value, std::string_view unit = "") {
    if (value != Value{}) lines.push_back(fmt::format("# {} : {}{}", label, value, unit));
  };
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
  std::string pmus;
  for (const auto& [type, name] : pmu_names)
    pmus += fmt::format("{} {} = {}", pmus.empty() ? "" : ",", name, type);
  if (!pmus.empty()) lines.push_back("# pmu mappings:" + pmus);
  std::ranges::move(describe_groups(events), std::back_inserter(lines));
  if (sample_times) {
    say("time of first sample", seconds_text(sample_times->first));
    say("time of last sample", seconds_text(sample_times->last));
    say("sample duration",
        fmt::format("{:10.3f} ms", static_cast<double>(sample_times->last - sample_times->first) / 1e6));
  }
  if (compression_level) say("compressed", fmt::format("Zstd, level = {}", *compression_level));
  lines.insert(lines.end(), {"# ========", "#"});
  return lines;
}

}  // namespace perfsift::perfdata
