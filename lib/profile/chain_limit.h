#pragma once

#include <optional>
#include <string>

#include "profile/location.h"

namespace perfsift::profile {

constexpr size_t usual_chain_limit = 127;

// Whether a stack that reaches this frame lacks nothing: it is in main or a thread's first function, or in
// what is probably one of those in a stripped C library.
bool may_be_root(const Location& location);

// A recording does not say what kernel.perf_event_max_stack was, but its deepest chain does. This reads the
// recording at `path` again to find that. Empty for a pipe.
std::optional<size_t> find_chain_limit(const std::string& path);

}  // namespace perfsift::profile
