#pragma once

#include "base/hash.h"
#include "profile/address_space.h"
#include "profile/location.h"

namespace perfsift::profile {

// An address with all that its meaning depends on. Equal ones have the same location.
class FrameAddress {
 public:
  FrameAddress() = default;
  FrameAddress(RuntimeAddress where, LayoutId layout, CpuMode mode,
               Location::Role role = Location::Role::Exact)
      : address(where),
        circumstances_(uint64_t{layout.index()} << 16 | static_cast<uint64_t>(mode) << 8 |
                       static_cast<uint64_t>(role)) {}

  CpuMode mode() const { return static_cast<CpuMode>(circumstances_ >> 8); }
  Location::Role role() const { return static_cast<Location::Role>(circumstances_); }
  void set_role(Location::Role role) {
    circumstances_ = (circumstances_ & ~uint64_t{0xff}) | static_cast<uint64_t>(role);
  }
  void set_layout(LayoutId layout) {
    circumstances_ = uint64_t{layout.index()} << 16 | (circumstances_ & 0xffff);
  }
  uint64_t hash() const { return (address.value + (circumstances_ << 24)) * 0x9e3779b97f4a7c15; }
  // Slower, but two frames share it only by a chance of one in 2^64.
  uint64_t digest() const { return hash_mix(hash_mix(1, address.value), circumstances_); }
  bool operator==(const FrameAddress&) const = default;

  RuntimeAddress address;

 private:
  uint64_t circumstances_ = UINT64_MAX;  // in one word, since it is copied and compared for every frame
};

}  // namespace perfsift::profile
