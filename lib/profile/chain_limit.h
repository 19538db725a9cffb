#pragma once

#include <optional>
#include <string>

namespace perfsift::profile {

constexpr size_t usual_chain_limit = 127;

// A recording does not say what kernel.perf_event_max_stack was, but its deepest chain does. This reads the
// recording at `path` again to find that. Empty for a pipe.
std::optional<size_t> find_chain_limit(const std::string& path);

}  // namespace perfsift::profile
