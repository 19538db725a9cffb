#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/output.h"
#include "profile/filter_options.h"
#include "profile/session.h"

namespace perfsift::cmd {

// The files of script --per-event-dump: RECORDING.EVENT.dump, as perf names them.
class EventDumps {
 public:
  // Starts a file for each event that `filter` keeps, and returns them by event. Throws Error if it cannot.
  std::vector<Output*> open(const profile::Session& session, const profile::FilterOptions& filter);
  // None appears before this.
  void finish();

 private:
  std::map<std::string, std::unique_ptr<Output>> files_;  // events of one name share theirs
};

}  // namespace perfsift::cmd
