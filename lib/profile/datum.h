#pragma once

#include <optional>

#include "base/hash.h"
#include "profile/location.h"

namespace perfsift::profile {

// Whose memory something is: the kernel's, one process's, or that of a file or a segment which processes
// share.
constexpr uint64_t no_owner = 0;
constexpr uint64_t kernel_owner = 1;
constexpr uint64_t process_owner(int32_t pid) { return uint64_t{1} << 32 | static_cast<uint32_t>(pid); }
constexpr uint64_t shared_owner(uint64_t device_major, uint64_t device_minor, uint64_t inode) {
  return uint64_t{1} << 63 | (hash_mix(device_major << 32, device_minor) & 0x7fff) << 48 |
         (inode << 16 >> 16);
}

// A byte of memory. Two are equal if a write to one changes the other.
struct Datum {
  bool exists() const { return owner != no_owner; }
  bool is_shared() const { return owner >> 63 != 0; }
  uint64_t inode() const { return owner << 16 >> 16; }  // if it is shared
  std::optional<int32_t> pid() const {
    return owner >> 32 == 1 ? std::optional(static_cast<int32_t>(owner)) : std::nullopt;
  }
  bool operator==(const Datum&) const = default;
  friend size_t hash_value(const Datum& datum) { return hash_mix(hash_value(datum.location), datum.owner); }

  Location location;  // in shared memory, the offset counts from the start of the file or the segment
  uint64_t owner = no_owner;
};

}  // namespace perfsift::profile
