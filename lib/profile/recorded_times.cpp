#include "profile/recorded_times.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "perfdata/open.h"
#include "perfdata/reader.h"

namespace perfsift::profile {

using perfdata::TimeSpan;

namespace {

enum class Scan : uint8_t { Samples, AllRecords, FirstRecord };

TimeSpan scan_times(const std::string& path, Scan scan) {
  if (!can_be_read_again(path))
    fail("{}: a pipe does not say how long it is, or when it starts; give --time in seconds",
         perfdata::display_name(path));
  TimeSpan span{UINT64_MAX, 0};
  const auto add = [&](uint64_t time) {
    if (time < perfdata::appended_time) span = {std::min(span.first, time), std::max(span.last, time)};
  };
  perfdata::Reader reader(path);
  if (scan != Scan::Samples) reader.set_switches(perfdata::Switches::Skipped);  // the runs then span them
  for (perfdata::Batch batch; reader.next(batch);) {
    for (const perfdata::SortedRun& run : batch.runs) {
      add(run.start.time);
      add(run.last_time);
    }
    for (const perfdata::Change& change : batch.changes)
      if (scan != Scan::Samples && change.stamp.time != 0) add(change.stamp.time);
    if (scan == Scan::FirstRecord && span.first <= span.last) break;
  }
  return {std::min(span.first, span.last), span.last};
}

}  // namespace

bool can_be_read_again(const std::string& path) {
  std::error_code ignored;
  return path != "-" && !std::filesystem::is_other(path, ignored);
}

TimeSpan sampled_span(const perfdata::Header& header, const std::string& path) {
  if (header.sample_times && header.sample_times->last < perfdata::appended_time) return *header.sample_times;
  return scan_times(path, Scan::Samples);
}

TimeSpan recorded_span(const std::string& path) { return scan_times(path, Scan::AllRecords); }

uint64_t recorded_start(const std::string& path) { return scan_times(path, Scan::FirstRecord).first; }

}  // namespace perfsift::profile
