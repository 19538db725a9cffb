#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace perfsift {

template <class Kind>
struct Address {
  uint64_t value = 0;

  constexpr Address() = default;
  constexpr explicit Address(uint64_t number) : value(number) {}

  constexpr auto operator<=>(const Address&) const = default;
  constexpr Address operator+(uint64_t distance) const { return Address(value + distance); }
  constexpr Address operator-(uint64_t distance) const { return Address(value - distance); }
  constexpr uint64_t operator-(Address other) const { return value - other.value; }
  friend constexpr size_t hash_value(Address address) { return address.value; }
};

// One instruction has three addresses, and they differ by link and by run.
using RuntimeAddress = Address<struct InProcess>;  // where it ran
using FileOffset = Address<struct InFile>;         // where it is stored
using ElfAddress = Address<struct AsLinked>;       // what symbols, DWARF and addr2line speak of

}  // namespace perfsift
