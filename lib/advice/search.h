#pragma once

#include "advice/rivals.h"

namespace perfsift::advice {

// For each piece, the share of the uses that touch it.
std::vector<double> heat_of_pieces(const Shape& shape, std::span<const Use> uses,
                                   std::vector<Touch> Use::*touches);

// The layout that lets the uses touch the fewest lines, and is then smallest, among those that keep the
// rivals apart. The same arguments give the same answer.
Arrangement find_best_layout(const Shape& shape, std::span<const Use> uses, const Rivals& rivals,
                             const CacheModel& model);

}  // namespace perfsift::advice
