#pragma once

#include <optional>

#include "disasm/function.h"

namespace perfsift::disasm {

// For code that has neither a symbol nor an unwind table: extents around `addresses`, which are sorted, that
// start and end with whole instructions. One stops early where the control flow shows a function's edge.
// They are in order and do not overlap. An address outside the binary's code gets none.
std::vector<Extent> windows_around(const symbols::Binary& binary, std::span<const ElfAddress> addresses);

// For each of `addresses`, which may be in any order, the one of those extents that holds it.
std::vector<std::optional<Extent>> window_of_each(const symbols::Binary& binary,
                                                  std::span<const ElfAddress> addresses);

}  // namespace perfsift::disasm
