#pragma once

#include <string>
#include <vector>
#include "base/hash.h"

namespace perfsift::profile {

// Remembers what was made of a tracepoint's raw bytes, which start with its id and often repeat. A newer
// record takes an older one's slot, so it does not grow.
template <class Value>
class TraceCache {
 public:
  const Value* find(std::string_view raw) {
    slots_.resize(slot_count);
    hash_ = Hash<std::string_view>()(raw);
    const Slot& slot = slots_[hash_ % slot_count];
    return slot.hash == hash_ && slot.raw == raw ? &slot.value : nullptr;
  }

  // For the bytes that find() has just missed.
  const Value& add(std::string_view raw, const auto& value) {
    Slot& slot = slots_[hash_ % slot_count];
    slot.hash = hash_;
    slot.raw = raw;
    return slot.value = value;
  }

 private:
  struct Slot {
    size_t hash = 0;
    std::string raw;
    Value value;
  };
  static constexpr size_t slot_count = 1 << 11;

  std::vector<Slot> slots_;
  size_t hash_ = 0;
};

}  // namespace perfsift::profile
