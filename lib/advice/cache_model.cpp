#include "advice/cache_model.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace perfsift::advice {

CacheModel::CacheModel(uint64_t line_size, uint64_t alignment, Allocation allocation)
    : line_size_(std::bit_floor(std::clamp<uint64_t>(line_size, 16, 1024))),
      alignment_(std::bit_floor(std::clamp<uint64_t>(alignment, 1, line_size_))),
      weights_{0.4, 0.3, 0.3} {
  if (allocation == Allocation::Mixed) return;
  weights_ = {};
  weights_.at(static_cast<size_t>(allocation) - 1) = 1;
}

double CacheModel::lines(std::span<const Touch> touches, const Arrangement& layout) const {
  constexpr uint64_t most_starts = 16;
  constexpr uint64_t malloc_alignment = 16;
  // Lines this far apart count as one, which is rare and saves a search.
  constexpr uint64_t distinct_lines = 61;

  const uint64_t step = std::max(alignment_, line_size_ / most_starts);
  const std::array<uint64_t, 3> steps{step, std::max(step, malloc_alignment),
                                      std::max(step, std::gcd(layout.size, line_size_))};
  const int shift = std::countr_zero(line_size_);
  double mean = 0;
  for (uint64_t start = 0; start < line_size_; start += step) {
    double weight = 0;
    for (size_t kind = 0; kind < steps.size(); ++kind)
      if (start % steps[kind] == 0) weight += weights_[kind] * static_cast<double>(steps[kind]);
    uint64_t seen = 0;
    double count = 0;
    for (const Touch& touch : touches) {
      const uint64_t base = start + layout.extents[touch.piece].start;
      const uint64_t last = (base + touch.bytes.end - 1) >> shift;
      for (uint64_t line = (base + touch.bytes.start) >> shift; line <= last; ++line) {
        const uint64_t bit = uint64_t{1} << line % distinct_lines;
        if ((seen & bit) == 0) count += touch.chance;
        seen |= bit;
      }
    }
    mean += weight * count;
  }
  return mean / static_cast<double>(line_size_);
}

}  // namespace perfsift::advice
