#pragma once

#include <set>

#include "advice/cache_model.h"

namespace perfsift::advice {

// The pairs of pieces that belong on different lines, since one thread writes the first while another uses
// the second.
using Rivals = std::set<std::pair<size_t, size_t>>;

// Whether threads have one object of the type in hand at once.
enum class SameObject : uint8_t { No, Perhaps, Yes };

// Guesses by which threads run which uses, and when, so it also finds members that have no samples. Parting
// two pieces that share a line takes strong evidence; keeping two apart that are apart now takes little.
Rivals guess_rivals(const Shape& shape, std::span<const Use> uses, const CacheModel& model,
                    SameObject same_object);

}  // namespace perfsift::advice
