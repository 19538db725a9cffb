#include "pack/stray_callers.h"

#include <algorithm>

namespace perfsift::pack {

void StrayCallers::add(const StrayCallers& other) {
  mapped_.insert(other.mapped_.begin(), other.mapped_.end());
  unmapped_.insert(other.unmapped_.begin(), other.unmapped_.end());
}

void StrayCallers::number() {
  for (const uint64_t caller : unmapped_)
    if (!mapped_.contains(caller)) strays_.push_back(caller);
  std::ranges::sort(strays_);
}

uint64_t StrayCallers::stand_in_for(uint64_t caller) const {
  // Processes map nothing there, and it has none of the high bits that may be taken for a signature.
  constexpr uint64_t first = 0xdead'0000'0001;
  if (mapped_.contains(caller)) return caller;
  return first + static_cast<uint64_t>(std::ranges::lower_bound(strays_, caller) - strays_.begin());
}

}  // namespace perfsift::pack
