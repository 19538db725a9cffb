#include "perfdata/format.h"

#include <array>

namespace perfsift::perfdata {

std::string_view name_of(RecordType type) {
  static constexpr auto by_kernel = std::to_array<std::string_view>({"MMAP",
                                                                     "LOST",
                                                                     "COMM",
                                                                     "EXIT",
                                                                     "THROTTLE",
                                                                     "UNTHROTTLE",
                                                                     "FORK",
                                                                     "READ",
                                                                     "SAMPLE",
                                                                     "MMAP2",
                                                                     "AUX",
                                                                     "ITRACE_START",
                                                                     "LOST_SAMPLES",
                                                                     "SWITCH",
                                                                     "SWITCH_CPU_WIDE",
                                                                     "NAMESPACES",
                                                                     "KSYMBOL",
                                                                     "BPF_EVENT",
                                                                     "CGROUP",
                                                                     "TEXT_POKE",
                                                                     "AUX_OUTPUT_HW_ID",
                                                                     "CALLCHAIN_DEFERRED"});
  static constexpr auto by_perf = std::to_array<std::string_view>(
      {"ATTR",          "EVENT_TYPE",  "TRACING_DATA",   "BUILD_ID",      "FINISHED_ROUND",  "ID_INDEX",
       "AUXTRACE_INFO", "AUXTRACE",    "AUXTRACE_ERROR", "THREAD_MAP",    "CPU_MAP",         "STAT_CONFIG",
       "STAT",          "STAT_ROUND",  "EVENT_UPDATE",   "TIME_CONV",     "FEATURE",         "COMPRESSED",
       "FINISHED_INIT", "COMPRESSED2", "BPF_METADATA",   "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN"});
  const auto after = [type](RecordType first) {
    return static_cast<uint32_t>(type) - static_cast<uint32_t>(first);
  };
  if (after(RecordType::Mmap) < by_kernel.size()) return by_kernel[after(RecordType::Mmap)];
  if (after(RecordType::Attr) < by_perf.size()) return by_perf[after(RecordType::Attr)];
  return "UNKNOWN";
}

}  // namespace perfsift::perfdata
