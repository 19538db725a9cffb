#pragma once

#include <memory>
#include <span>

#include "profile/code_filter.h"
#include "profile/profile.h"
#include "profile/session.h"

namespace perfsift::profile {

struct LoadOptions {
  Dimensions dimensions;
  // Its dsos and symbols are left to the profile's user (CodeFilter), since they apply to callers too.
  FilterOptions filter;
  uint64_t time_quantum = 100'000'000;    // nanoseconds
  std::vector<std::string> trace_fields;  // of tracepoints, to tell samples apart by
  size_t max_stack = SIZE_MAX;
  bool cost_is_weight = false;  // in place of the period, for memory samples
  // For datatype::load(). The default is Auto with data types, and None without.
  std::optional<Skid> skid;
  // Inlined frames or lines will be looked up, so a spare thread may start on the debug information.
  bool preloads_debug_info = false;
  ProgressListener on_progress;
};

// Reads the sessions, which must be unread, in parallel and sums them up. Events with the same name are
// one event, and so are binaries with the same path and build id.
Profile load(std::span<const std::shared_ptr<Session>> sessions, const LoadOptions& options,
             const Workers& workers);

// Fills in some of the places of a profile that was loaded without the dimension `symbols`.
void find_places(Profile& profile, const Workers& workers, FunctionRef<bool(const Location&)> is_wanted);

}  // namespace perfsift::profile
