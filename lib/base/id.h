#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace perfsift {

// An index into the table that `Tag` names. The default value refers to nothing.
template <class Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(size_t index) : index_(static_cast<uint32_t>(index)) {}

  constexpr uint32_t index() const { return index_; }
  constexpr explicit operator bool() const { return index_ != UINT32_MAX; }
  constexpr auto operator<=>(const Id&) const = default;
  friend constexpr size_t hash_value(Id id) { return id.index_; }

 private:
  uint32_t index_ = UINT32_MAX;
};

// Two ids as one key. A struct of the two is slower: it is written in halves and then read whole.
template <class High, class Low>
constexpr uint64_t pair_of(Id<High> high, Id<Low> low) {
  return uint64_t{high.index()} << 32 | low.index();
}

}  // namespace perfsift
