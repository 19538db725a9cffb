#pragma once

#include <array>

#include "advice/uses.h"

namespace perfsift::advice {

// Counts the cache lines that a use touches. That depends on where in a line the object starts, which the
// type does not settle, so a count is a mean over the starts that three kinds of allocation give.
class CacheModel {
 public:
  enum class Allocation : uint8_t {
    Mixed,     // all three below
    Anywhere,  // at any multiple of its alignment
    Malloc,    // at any multiple of 16
    Array,     // in an array that starts a line
  };

  CacheModel(uint64_t line_size, uint64_t alignment, Allocation allocation = Allocation::Mixed);

  // `touches` are in the order of tidy(). A line counts with the chance of its likeliest touch.
  double lines(std::span<const Touch> touches, const Arrangement& layout) const;
  // The first offset that is never in one line with a piece that ends at `end`.
  uint64_t clear_of(uint64_t end) const { return (end - 1) / alignment_ * alignment_ + line_size_; }
  bool may_share_line(Extent a, Extent b) const {
    return a.start < b.start ? b.start < clear_of(a.end) : a.start < clear_of(b.end);
  }
  uint64_t line_size() const { return line_size_; }

 private:
  uint64_t line_size_;
  uint64_t alignment_;
  std::array<double, 3> weights_;  // of Anywhere, Malloc and Array
};

}  // namespace perfsift::advice
