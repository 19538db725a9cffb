#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"

namespace perfsift {

// A command line needs something of perf's that perfsift lacks.
class OnlyPerfHas : public Error {
 public:
  // `what` is a noun, such as "option".
  OnlyPerfHas(std::string_view what, std::string_view typed);
};

// The few of `valid` that are most like `typed`, best first.
std::vector<std::string> nearest_names(std::string_view typed, std::span<const std::string> valid);
// Throws OnlyPerfHas if `typed` is among `names_of_perf`, which have blanks between.
void refuse_if_only_perf_has(std::string_view what, std::string_view typed, std::string_view names_of_perf);

// Throws "unknown WHAT 'typed'", with the nearest valid names, or all of them when none is near.
[[noreturn]] void fail_unknown(std::string_view what, std::string_view typed,
                               std::span<const std::string> valid);

}  // namespace perfsift
