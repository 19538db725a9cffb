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

}  // namespace perfsift
