#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "perfdata/header.h"
#include "perfdata/sample.h"
#include "profile/location.h"
#include "profile/name_list.h"

namespace perfsift::profile {

// Which samples to keep, as the user typed it. An empty member keeps all.
struct FilterOptions {
  // Lists, as parse_name_list() takes them.
  std::string comms;
  std::string dsos;
  std::string symbols;
  std::string pids;
  std::string tids;
  std::string cpus;  // "0,2-3"
  // "START,STOP" in seconds, several with blanks between; or "10%/2" and "0%-10%" with commas between.
  std::string times;
};

// Selects code by binary and function.
class CodeFilter {
 public:
  CodeFilter() = default;
  // Throws Error if a list's file cannot be read.
  explicit CodeFilter(const FilterOptions& options);

  bool keeps_all() const { return dsos_.empty() && symbols_.empty(); }
  const std::vector<std::string>& dsos() const { return dsos_; }
  const std::vector<std::string>& symbols() const { return symbols_; }
  // By short name or by path.
  bool keeps_binary(const Location& location) const;

 private:
  std::vector<std::string> dsos_;
  std::vector<std::string> symbols_;
};

// Applies a CodeFilter, which must outlive it, and remembers its verdicts. Keep one for each thread.
class CodeMatcher {
 public:
  explicit CodeMatcher(const CodeFilter& filter) : filter_(&filter) {}

  // A function goes by its raw or demangled name or an alias; "app::sum" stands for "app::sum(int)" too.
  bool keeps(const Location& location, const Place& place);
  bool keeps_inlined(const Location& location, std::string_view raw_name);

 private:
  bool is_named(std::string_view raw_name);

  const CodeFilter* filter_;
  HashMap<std::string_view, bool> verdicts_;
  HashMap<const symbols::Binary*, std::vector<ElfAddress>> aliases_;
};

// Selects samples by time, CPU and thread.
class SampleFilter {
 public:
  // Throws Error for an option that cannot be understood, or that the recording at `path` cannot serve.
  SampleFilter(const FilterOptions& options, const perfdata::Header& header, const std::string& path);

  // As in perf, what these two leave out does not count toward 100%, and what keeps_task() leaves out does.
  bool keeps_time_and_cpu(const perfdata::Stamp& stamp) const {
    return (times_.empty() && cpus_.empty()) || is_in_ranges(stamp);
  }
  bool keeps_every_task() const { return comms_.empty() && pids_.empty() && tids_.empty(); }
  bool keeps_task(int32_t pid, int32_t tid, std::string_view comm) const;

 private:
  using Range = std::pair<uint64_t, uint64_t>;  // both ends are in it

  bool is_in_ranges(const perfdata::Stamp& stamp) const;

  std::vector<std::string> comms_;
  std::vector<Range> pids_;
  std::vector<Range> tids_;
  std::vector<Range> cpus_;
  std::vector<Range> times_;
};

}  // namespace perfsift::profile
