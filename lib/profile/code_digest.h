#pragma once

#include "profile/resolver.h"

namespace perfsift::profile {

// Stands for all that a sample's location and stack depend on.
struct CodeDigest {
  CodeDigest with(uint64_t more) const { return {value != 0 ? hash_mix(value, more) : 0, certain_jit_lines}; }

  uint64_t value = 0;              // 0 where that is too much to digest, as a copy of the stack is
  uint32_t certain_jit_lines = 0;  // see TaskState; earlier, the same call chain may have been another stack
};

// Of the first `max_depth` frames of the resolver's sample, whose sampled address has the digest `address`.
CodeDigest digest_stack(const Resolver& resolver, uint64_t address, size_t max_depth);

// What recent digests came to. Most samples are like an earlier one, and one lookup then takes the place of
// several for each frame.
template <class IdType>
class DigestCache {
 public:
  // Call it well before find().
  [[gnu::always_inline]] void prefetch(CodeDigest digest) const { prefetch_memory(&slots_[set_of(digest)]); }
  // None if it is not known.
  IdType find(CodeDigest digest) const {
    if (digest.value != 0)
      for (const Slot& slot : std::span(&slots_[set_of(digest)], ways))
        if (slot.digest == digest.value && slot.certain_jit_lines <= digest.certain_jit_lines) return slot.id;
    return {};
  }
  void add(CodeDigest digest, IdType id) {
    if (digest.value == 0) return;
    // It is no larger than it must be, so that the usual one stays in the CPU's cache.
    if (++additions_ > slots_.size() / 2 && slots_.size() < most_slots) [[unlikely]]
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(4 * slots_.size())))
        if (slot.id) put(slot);
    put({digest.value, id, digest.certain_jit_lines});
  }

 private:
  struct Slot {
    uint64_t digest = 0;
    IdType id;
    uint32_t certain_jit_lines = 0;
  };
  static constexpr size_t most_slots = 1 << 17;
  static constexpr size_t ways = 4;

  size_t set_of(CodeDigest digest) const { return (digest.value >> 32) * ways & (slots_.size() - 1); }
  void put(const Slot& slot) {
    Slot* const set = &slots_[set_of({slot.digest})];
    for (size_t way = ways - 1; way > 0; --way) set[way] = set[way - 1];
    set[0] = slot;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(most_slots / 64);
  size_t additions_ = 0;
};

}  // namespace perfsift::profile
