#pragma once

#include <algorithm>
#include <array>

#include "base/bytes.h"

namespace perfsift {

// A build id as perf stores one: at most 20 bytes.
class BuildId {
 public:
  BuildId() = default;
  explicit BuildId(Bytes bytes) : size_(static_cast<uint8_t>(std::min(bytes.size(), bytes_.size()))) {
    std::ranges::copy(bytes.first(size_), bytes_.begin());
  }

  bool empty() const { return size_ == 0; }
  Bytes bytes() const { return Bytes(bytes_).first(size_); }
  std::string hex() const { return to_hex(bytes()); }

  // Sizes are left out because perf before 5.11 padded shorter ids with zeros.
  bool operator==(const BuildId& other) const { return bytes_ == other.bytes_; }
  auto operator<=>(const BuildId& other) const { return bytes_ <=> other.bytes_; }

 private:
  std::array<uint8_t, 20> bytes_{};
  uint8_t size_ = 0;
};

}  // namespace perfsift
