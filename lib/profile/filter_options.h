#pragma once

#include <string>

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

}  // namespace perfsift::profile
