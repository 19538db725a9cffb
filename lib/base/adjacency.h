#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace perfsift {

// Lists of numbers, one for each index below some count. Each list is in rising order.
class Adjacency {
 public:
  Adjacency() = default;

  // Puts each item below `items` in the list that `list_of` names, or in none if that is UINT32_MAX.
  Adjacency(size_t lists, size_t items, const auto& list_of) : starts_(lists + 2) {
    for (size_t item = 0; item < items; ++item)
      if (const uint32_t list = list_of(item); list != UINT32_MAX) ++starts_[list + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    items_.resize(starts_.back());
    for (size_t item = 0; item < items; ++item)
      if (const uint32_t list = list_of(item); list != UINT32_MAX)
        items_[starts_[list + 1]++] = static_cast<uint32_t>(item);
    starts_.pop_back();
  }

  std::span<const uint32_t> operator[](size_t list) const {
    if (list + 1 >= starts_.size()) return {};
    return std::span(items_).subspan(starts_[list], starts_[list + 1] - starts_[list]);
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> items_;
};

}  // namespace perfsift
