#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfsift::profile {

// Which samples and frames to keep, as the user typed it. An empty member keeps all.
struct FilterOptions {
  bool filters_stacks() const { return !focus.empty() || !ignore.empty() || rewrites_stacks(); }
  bool rewrites_stacks() const { return !hide.empty() || !show.empty() || !prune_from.empty(); }

  // Lists, as parse_name_list() takes them.
  std::string comms;
  std::string dsos;
  std::string symbols;
  std::string pids;
  std::string tids;
  std::string cpus;  // "0,2-3"
  // "START,STOP" in seconds, several with blanks between; or "10%/2" and "0%-10%" with commas between.
  std::string times;
  std::vector<std::string> events;      // see is_called()
  std::vector<std::string> conditions;  // KEY=VALUE, KEY!=VALUE or KEY~REGEX, which must all hold
  // Regular expressions: see stack_filter.h.
  std::string focus;
  std::string ignore;
  std::string hide;
  std::string show;
  std::string prune_from;
};

struct StackFilterOption {
  std::string_view name;
  std::string FilterOptions::*typed;
};

inline constexpr StackFilterOption stack_filter_options[] = {{"--focus", &FilterOptions::focus},
                                                             {"--ignore", &FilterOptions::ignore},
                                                             {"--hide", &FilterOptions::hide},
                                                             {"--show", &FilterOptions::show},
                                                             {"--prune-from", &FilterOptions::prune_from}};

}  // namespace perfsift::profile
