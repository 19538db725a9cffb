#pragma once

#include "symbols/binary_set.h"

namespace perfsift::symbols {

// The search that was made for the pack at `path`, in place of one on this machine. Throws Error if the pack
// is damaged.
SearchOptions search_in_pack(const std::string& path, const Workers& workers);

}  // namespace perfsift::symbols
