#include "report/statistics.h"

#include <fmt/format.h>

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

}  // namespace perfsift::report
