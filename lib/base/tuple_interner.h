#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/hash.h"

namespace perfsift {

// An Interner for tuples of numbers whose width is known only at run time.
template <class IdType, class Number = uint32_t>
class TupleInterner {
 public:
  explicit TupleInterner(size_t width) : width_(width) {}

  IdType intern(std::span<const Number> tuple) {
    uint64_t hash = 0;
    for (const Number number : tuple) hash = hash_mix(hash, number);
    const IdType id = index_.find_or_add(hash, IdType(size_), [&](IdType known) {
      const Number* stored = numbers_.data() + known.index() * width_;
      return std::ranges::all_of(tuple, [&](Number number) { return number == *stored++; });
    });
    if (id.index() < size_) return id;
    for (const Number number : tuple) numbers_.push_back(number);
    ++size_;
    return id;
  }

  size_t size() const { return size_; }

  // The tuples, one after another.
  std::vector<Number> numbers() && {
    index_ = {};
    return std::move(numbers_);
  }

 private:
  size_t width_;
  size_t size_ = 0;
  IdIndex<IdType> index_;
  std::vector<Number> numbers_;
};

}  // namespace perfsift
