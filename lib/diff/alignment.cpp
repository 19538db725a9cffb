// Myers, "An O(ND) Difference Algorithm and Its Variations", in its form that needs linear space: search from
// both ends until the paths meet, split there, and do the same for each half.

#include "diff/alignment.h"

#include <algorithm>
#include <array>

namespace perfsift::diff {
namespace {

using Items = std::span<const uint32_t>;

// The furthest that some number of edits gets on each diagonal, from one end.
class Frontier {
 public:
  Frontier(Items before, Items after, bool is_backward)
      : before_(before),
        after_(after),
        is_backward_(is_backward),
        reach_(before.size() + after.size() + 3, -1) {}

  // In `before`; -1 where no path has come. A diagonal is the place in `before` less that in `after`.
  ptrdiff_t reach(ptrdiff_t diagonal) const { return reach_[slot(diagonal)]; }

  ptrdiff_t extend(ptrdiff_t diagonal, bool is_start) {
    ptrdiff_t at = is_start ? 0 : reach(diagonal);
    if (const ptrdiff_t left = reach(diagonal - 1); left >= 0 && left < std::ssize(before_))
      at = std::max(at, left + 1);
    if (const ptrdiff_t above = reach(diagonal + 1); above - diagonal <= std::ssize(after_))
      at = std::max(at, above);
    while (at >= 0 && at < std::ssize(before_) && at - diagonal < std::ssize(after_) &&
           item(before_, at) == item(after_, at - diagonal))
      ++at;
    return reach_[slot(diagonal)] = at;
  }

 private:
  size_t slot(ptrdiff_t diagonal) const { return static_cast<size_t>(diagonal + std::ssize(after_) + 1); }
  uint32_t item(Items items, ptrdiff_t at) const {
    return items[static_cast<size_t>(is_backward_ ? std::ssize(items) - 1 - at : at)];
  }

  Items before_;
  Items after_;
  bool is_backward_;
  std::vector<ptrdiff_t> reach_;
};

// A point inside a shortest edit path. The two differ in their first items and in their last.
IndexPair find_middle(Items before, Items after) {
  const ptrdiff_t width = std::ssize(before);
  const ptrdiff_t height = std::ssize(after);
  std::array ends = {Frontier(before, after, false), Frontier(before, after, true)};
  for (ptrdiff_t edits = 0;; ++edits) {
    for (const size_t end : {0, 1}) {
      const ptrdiff_t lowest = edits <= height ? -edits : -height + (edits - height) % 2;
      for (ptrdiff_t diagonal = lowest; diagonal <= std::min(edits, width); diagonal += 2) {
        const ptrdiff_t at = ends[end].extend(diagonal, edits == 0);
        const ptrdiff_t other = ends[1 - end].reach(width - height - diagonal);
        if (at < 0 || other < 0 || at + other < width) continue;
        return end == 0 ? IndexPair(at, at - diagonal) : IndexPair(width - at, height - at + diagonal);
      }
    }
  }
}

void add_common(Items before, Items after, IndexPair start, std::vector<IndexPair>& pairs) {
  while (!before.empty() && !after.empty() && before.front() == after.front()) {
    pairs.emplace_back(start.first++, start.second++);
    before = before.subspan(1);
    after = after.subspan(1);
  }
  size_t tail = 0;
  for (; !before.empty() && !after.empty() && before.back() == after.back(); ++tail) {
    before = before.first(before.size() - 1);
    after = after.first(after.size() - 1);
  }
  if (!before.empty() && !after.empty()) {
    const auto [left, top] = find_middle(before, after);
    add_common(before.first(left), after.first(top), start, pairs);
    add_common(before.subspan(left), after.subspan(top), {start.first + left, start.second + top}, pairs);
  }
  for (size_t index = 0; index < tail; ++index)
    pairs.emplace_back(start.first + before.size() + index, start.second + after.size() + index);
}

}  // namespace

std::vector<IndexPair> align(std::span<const uint32_t> before, std::span<const uint32_t> after) {
  std::vector<IndexPair> pairs;
  add_common(before, after, {0, 0}, pairs);
  return pairs;
}

}  // namespace perfsift::diff
