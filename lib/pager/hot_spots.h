// The instructions or lines of a listing that Tab goes round.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "base/error.h"

namespace perfsift::pager {

struct Heat {
  double percent = 0;  // of the listing
  size_t spot = 0;
};

// The spots with 0.5% or more. The hottest is there in any case.
inline std::vector<size_t> hottest_first(std::vector<Heat> heat) {
  constexpr double least_percent = 0.5;
  std::ranges::stable_sort(heat, std::greater(), &Heat::percent);
  std::vector<size_t> spots;
  for (const auto& [percent, spot] : heat)
    if (spots.empty() || percent >= least_percent) spots.push_back(spot);
  return spots;
}

// The spot that is `step` after `current`, round the end. The hottest if `step` is 0 or `current` is none of
// them.
inline size_t step_among(std::span<const size_t> spots, std::optional<size_t> current, ptrdiff_t step) {
  if (spots.empty()) fail("this function has no samples");
  const auto found = current ? std::ranges::find(spots, *current) : spots.end();
  const ptrdiff_t count = std::ssize(spots);
  return spots[found == spots.end() || step == 0
                   ? 0
                   : static_cast<size_t>((found - spots.begin() + step + count) % count)];
}

}  // namespace perfsift::pager
