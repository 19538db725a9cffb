#pragma once

#include <set>

#include "advice/cache_model.h"

namespace perfsift::advice {

// The pairs of pieces that belong on different lines, since one thread writes the first while another uses
// the second.
using Rivals = std::set<std::pair<size_t, size_t>>;

// Whether threads have one object of the type in hand at once.
enum class SameObject : uint8_t { No, Perhaps, Yes };

// By which threads run which uses, and when. This also finds the members that have no samples. It asks much
// before it parts pieces, and little before it keeps them apart.
Rivals guess_rivals(const Shape& shape, std::span<const Use> uses, const CacheModel& model,
                    SameObject same_object);

}  // namespace perfsift::advice
