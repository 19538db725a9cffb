#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "profile/location.h"
#include "symbols/binary.h"

namespace perfsift::profile {

class Session;

// A gap in fewer of the samples is not worth a warning.
constexpr double least_notable_share = 0.005;

// Why a stack lacks its outer frames.
enum class Cut : uint8_t { None, StackCopy, UnreadableStack, NoRules, ChainLimit };

// How much of a recording could be resolved, in samples.
struct Coverage {
  void add(const Coverage& other);

  uint64_t samples = 0;
  uint64_t damaged_samples = 0;
  bool has_seen_samples = false;  // whether or not the filters kept any
  std::array<uint64_t, 5> by_cut{};
  std::map<const symbols::Binary*, uint64_t> by_binary;
  std::vector<std::pair<Location, uint64_t>> in_jit_code;
};

// What share of the stacks was cut and what cures it, a sentence for each cause from `least_share` up.
std::vector<std::string> describe_cuts(const Coverage& coverage, double least_share);

// What makes results from the session incomplete and what to do about it, a line each, starting with the
// recording's name. Causes that touch less than 0.5% of the samples are left out, except stale binaries
// and losses.
std::vector<std::string> describe_gaps(const Session& session, const Coverage& coverage,
                                       bool needs_debug_info);

}  // namespace perfsift::profile
