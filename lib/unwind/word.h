#pragma once

#include <cstdint>

namespace perfsift::unwind {

// The value of a register or of a stack slot, which may be unknown. All ones, which is no address, stands
// for that: gcc copies a std::optional through memory, which would stall each step of a walk.
class Word {
 public:
  constexpr Word() = default;
  constexpr Word(uint64_t value) : value_(value) {}

  constexpr explicit operator bool() const { return value_ != unknown; }
  constexpr uint64_t operator*() const { return value_; }
  constexpr bool operator==(const Word&) const = default;
  constexpr Word plus(int64_t offset) const { return *this ? Word(value_ + offset) : Word(); }

 private:
  static constexpr uint64_t unknown = UINT64_MAX;

  uint64_t value_ = unknown;
};

}  // namespace perfsift::unwind
