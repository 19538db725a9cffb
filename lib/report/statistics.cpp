#include "report/statistics.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace perfsift::report {

void write_statistics(const perfdata::Header& header, const perfdata::Statistics& statistics, RowSink sink) {
  const auto count_line = [](std::string_view name, uint64_t count) {
    return fmt::format("{:>20} events: {:10}", name, count);
  };
  uint64_t total = 0;
  for (const auto& [type, count] : statistics.records) total += count;
  sink(Row());
  sink(Row("Aggregated stats:"));
  sink(Row(count_line("TOTAL", total)));
  for (const auto& [type, count] : statistics.records)
    sink(Row(fmt::format("{}  ({:4.1f}%)", count_line(name_of(type), count),
                         100 * static_cast<double>(count) / static_cast<double>(total))));
  for (size_t index = 0; index < header.events.size(); ++index) {
    const perfdata::Statistics::PerEvent& event = statistics.events[index];
    if (event.samples == 0 && event.lost == 0) continue;
    sink(Row(header.events[index].name + " stats:"));
    sink(Row(count_line("SAMPLE", event.samples)));
    if (event.lost > 0) sink(Row(count_line("LOST_SAMPLES", event.lost)));
  }
}

void write_thread_counts(const perfdata::Header& header, std::vector<perfdata::ThreadCount> counts,
                         RowSink sink) {
  using Thread = std::pair<int32_t, int32_t>;
  std::ranges::stable_sort(counts, {}, &perfdata::ThreadCount::time);
  std::vector<Thread> threads;
  std::map<Thread, std::map<perfdata::EventId, uint64_t>> sums;
  std::map<perfdata::EventId, size_t> widths;
  size_t pid_width = 3;
  size_t tid_width = 3;
  const auto widen = [](size_t& width, auto number) {
    width = std::max(width, std::to_string(number).size());
  };
  for (const perfdata::ThreadCount& each : counts) {
    const auto [thread, is_new] = sums.try_emplace({each.pid, each.tid});
    if (is_new) threads.push_back(thread->first);
    widen(pid_width, each.pid);
    widen(tid_width, each.tid);
    widen(widths.try_emplace(each.event, header[each.event].name.size()).first->second,
          thread->second[each.event] += each.count);
  }

  std::string heading = fmt::format("# {:>{}}  {:>{}}", "PID", pid_width, "TID", tid_width);
  for (const auto& [event, width] : widths) heading += fmt::format("  {:>{}}", header[event].name, width);
  sink(Row(heading, Style::Faint));
  for (const Thread& thread : threads) {
    std::string line = fmt::format("  {:{}}  {:{}}", thread.first, pid_width, thread.second, tid_width);
    for (const auto& [event, width] : widths) line += fmt::format("  {:{}}", sums[thread][event], width);
    sink(Row(line));
  }
}

}  // namespace perfsift::report
