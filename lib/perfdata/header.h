#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/build_id.h"
#include "base/wall_time.h"
#include "perfdata/event.h"
#include "perfdata/topology.h"

namespace perfsift::perfdata {

struct TimeSpan {
  uint64_t first = 0;  // nanoseconds
  uint64_t last = 0;
};

// What the samples' clock and the time of day showed at one moment, in nanoseconds.
struct ClockReading {
  uint32_t clock = 0;  // its CLOCK_* number
  uint64_t time_of_day = 0;
  uint64_t time = 0;
};

// The file that a recording is read from. All of it is empty for a pipe.
struct RecordingFile {
  std::string path;
  std::optional<WallTime> created;
  std::optional<WallTime> modified;
  // If `path` is a pack: what the recording in it was called. The dates are that recording's too.
  std::optional<std::string> packed_name;
  bool lacks_registers = false;  // a pack withholds those that no result but their own needs
};

// All that a recording says before or beside its records. What it does not say is empty or zero.
struct Header {
  const Event& operator[](EventId id) const { return events[id.index()]; }

  // Takes in a feature section. Throws Error if it is damaged.
  void add_feature(uint64_t feature, Bytes section);
  // Takes in a record that stands for a part of the header in a pipe, and ignores any other.
  void add_record(const Record& record);
  void add_build_id(const Record& record);
  // Names the events that are still without a name. Call it once all else is in.
  void complete();

  // The lines of --header, and with `in_full` those of -I.
  std::vector<std::string> describe(bool in_full) const;

  std::endian byte_order = std::endian::native;
  uint64_t data_offset = 0;
  uint64_t data_size = 0;
  bool has_buffer_files = false;  // perf record --threads put the samples in files beside this one
  std::vector<Event> events;
  std::map<uint64_t, std::string> names_by_id;  // until complete() gives them to the events

  std::string hostname;
  std::string os_release;
  std::string perf_version;
  std::string arch;
  std::string cpu_description;
  std::string cpu_id;
  uint32_t cpus_online = 0;
  uint32_t cpus_available = 0;
  CpuTopology topology;
  uint64_t memory_kib = 0;
  uint32_t cache_line_size = 0;
  std::vector<std::string> command_line;
  std::map<uint32_t, std::string> pmu_names;
  std::optional<TimeSpan> sample_times;
  std::optional<uint32_t> compression_level;
  // Paths and ids in the order of the file. A path is listed once for each file that had it.
  std::vector<std::pair<std::string, BuildId>> build_ids;
  size_t build_ids_in_trailer = 0;  // the first so many; the others were among the records
  bool has_injected_build_ids = false;
  std::optional<WallTime> clock_start;  // when the samples' clock showed 0
  std::optional<ClockReading> clock_reading;
  std::map<uint64_t, std::vector<uint8_t>> other_features;  // the sections that only describe() reads
  RecordingFile file;
  std::vector<uint8_t> tracing_data;
};

}  // namespace perfsift::perfdata
