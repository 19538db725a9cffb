#pragma once

#include "symbols/name_source.h"

namespace perfsift::symbols {

// The names in the text of a perf-PID.map, whose lines are "START SIZE name" in hex. Where ranges overlap,
// the later line wins: the runtime has put new code there. Throws Error, naming `path`, if it has no such
// line.
std::unique_ptr<NameSource> parse_jit_map(std::string text, const std::string& path);

}  // namespace perfsift::symbols
