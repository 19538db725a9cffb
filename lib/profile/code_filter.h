#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/hash.h"
#include "profile/filter_options.h"
#include "profile/name_list.h"
#include "profile/speller.h"
#include "symbols/name_match.h"

namespace perfsift::profile {

struct Profile;

// Those that samples fell in, and those of the frames of stacks. They may repeat.
std::vector<FunctionUse> sampled_functions(const Profile& profile);
std::vector<FunctionUse> functions_in_stacks(const Profile& profile);

// Selects code by binary and function. symbols/name_match.h has the rule for names.
class CodeFilter {
 public:
  CodeFilter() : CodeFilter(FilterOptions()) {}
  // Throws Error if a list's file cannot be read.
  explicit CodeFilter(const FilterOptions& options);
  // For one name, whatever commas it has.
  static CodeFilter of_function(std::string name);

  bool keeps_all() const { return dsos_.empty() && symbols().empty(); }
  const std::vector<std::string>& dsos() const { return dsos_; }
  const std::vector<std::string>& symbols() const { return names_->typed(); }
  // By short name or by path.
  bool keeps_binary(const Location& location) const;

  // A name that one of `functions` matches whole then selects nothing by a trailing part. Without this, a
  // whole match rules out only those in its own binary.
  void prefer_whole_matches_among(std::span<const FunctionUse> functions);
  // Whether that has found one for the symbol at `index`.
  bool has_whole_match(size_t index) const { return has_whole_match_[index]; }

 private:
  friend class CodeMatcher;

  std::vector<std::string> dsos_;
  std::shared_ptr<const symbols::NameMatcher> names_;
  std::vector<bool> has_whole_match_;  // for each of the symbols
};

// Applies a CodeFilter, which must outlive it, and remembers its verdicts. Keep one for each thread.
class CodeMatcher {
 public:
  explicit CodeMatcher(const CodeFilter& filter) : filter_(&filter) {}

  bool keeps(const Location& location, const Place& place);
  bool keeps_inlined(const Location& location, const dwarf::SourceFrame& frame);
  // Whether one of the filter's symbols names the function.
  bool is_named(const FunctionUse& function);

 private:
  friend class CodeFilter;
  struct Match {
    size_t name = 0;
    bool is_whole = false;
  };

  // All the typed names that fit, however loosely.
  std::vector<Match> matches_of(const FunctionUse& function);
  bool has_whole_match_in(const symbols::Binary& binary, size_t name);

  const CodeFilter* filter_;
  HashMap<std::string_view, std::vector<Match>> matches_by_name_;
  HashMap<const symbols::Binary*, std::vector<symbols::NameMatcher::Alias>> aliases_;
  HashMap<const symbols::Binary*, std::vector<bool>> whole_matches_;
};

}  // namespace perfsift::profile
