#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/workers.h"

namespace perfsift {

// A stable sort by a 64-bit key. It passes only over the bits in which keys differ, so the addresses of
// one binary take two or three passes. Each thread counts and then moves one part of the values. `other` is
// room to move them to, which several sorts can share: fresh memory costs as much as a pass.
template <class T, class KeyOf>
void radix_sort(std::vector<T>& values, const KeyOf& key_of, const Workers& workers, std::vector<T>& other) {
  if (std::ranges::is_sorted(values, {}, key_of)) return;
  const size_t parts = workers.at_most(values.size() >> 16).count();
  const auto for_each_part = [&](const auto& task) {
    workers.for_each(parts, [&](size_t part, unsigned) {
      task(part, std::span(values.data() + values.size() * part / parts,
                           values.data() + values.size() * (part + 1) / parts));
    });
  };

  std::vector<uint64_t> differing_in(parts);
  for_each_part([&, first = key_of(values.front())](size_t part, std::span<T> some) {
    uint64_t bits = 0;
    for (const T& value : some) bits |= key_of(value) ^ first;
    differing_in[part] = bits;
  });
  uint64_t differing = 0;
  for (const uint64_t bits : differing_in) differing |= bits;

  constexpr unsigned digit_mask = (1 << 11) - 1;
  other.resize(values.size());
  std::vector<std::array<size_t, digit_mask + 1>> next(parts);
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(uint64_t{digit_mask} << shift);
    for_each_part([&, shift](size_t part, std::span<T> some) {
      auto& counts = next[part] = {};
      for (const T& value : some) ++counts[(key_of(value) >> shift) & digit_mask];
    });
    size_t total = 0;
    for (size_t digit = 0; digit <= digit_mask; ++digit)
      for (auto& counts : next) total += std::exchange(counts[digit], total);
    for_each_part([&, shift](size_t part, std::span<T> some) {
      auto& places = next[part];
      for (T& value : some) other[places[(key_of(value) >> shift) & digit_mask]++] = std::move(value);
    });
    values.swap(other);
  }
}

template <class T, class KeyOf>
void radix_sort(std::vector<T>& values, const KeyOf& key_of, const Workers& workers = Workers(1)) {
  std::vector<T> other;
  radix_sort(values, key_of, workers, other);
}

}  // namespace perfsift
