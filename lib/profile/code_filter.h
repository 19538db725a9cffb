#pragma once

#include <string>
#include <vector>
#include "base/hash.h"
#include "profile/filter_options.h"
#include "profile/location.h"
#include "profile/name_list.h"

namespace perfsift::profile {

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

}  // namespace perfsift::profile
