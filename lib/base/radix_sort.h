#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace perfsift {

// A stable sort by a 64-bit key. It passes only over the bits in which keys differ, so the addresses of
// one binary take two or three passes.
template <class T, class KeyOf>
void radix_sort(std::vector<T>& values, const KeyOf& key_of) {
  if (std::ranges::is_sorted(values, {}, key_of)) return;
  uint64_t differing = 0;
  for (const T& value : values) differing |= key_of(value) ^ key_of(values.front());

  constexpr unsigned digit_mask = (1 << 11) - 1;
  std::vector<T> other(values.size());
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(uint64_t{digit_mask} << shift);
    std::array<size_t, digit_mask + 1> next{};
    for (const T& value : values) ++next[(key_of(value) >> shift) & digit_mask];
    size_t total = 0;
    for (size_t& slot : next) total += std::exchange(slot, total);
    for (T& value : values) other[next[(key_of(value) >> shift) & digit_mask]++] = std::move(value);
    values.swap(other);
  }
}

}  // namespace perfsift
