#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace perfsift::diff {

using IndexPair = std::pair<size_t, size_t>;

// Where a longest common subsequence lies in each, in rising order.
std::vector<IndexPair> align(std::span<const uint32_t> before, std::span<const uint32_t> after);

}  // namespace perfsift::diff
