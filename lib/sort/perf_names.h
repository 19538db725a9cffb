#pragma once

// perf's names for sort keys and columns.

#include <cstdint>
#include <string_view>

namespace perfsift::sort {

// perf takes the start of a name, in any case, for the first name in its tables that starts so. It tries the
// keys first for -s, and the figures first for -F.
enum class Precedence : uint8_t { Keys, Figures };

// The name that perf takes `typed` for, or else `typed`.
std::string_view name_in_perf(std::string_view typed, Precedence precedence);
bool is_name_of_perf(std::string_view name);

}  // namespace perfsift::sort
