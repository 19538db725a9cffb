#pragma once

#include <array>

#include "profile/resolver.h"
#include "unwind/skipped_callers.h"

namespace perfsift::profile {

// unwind::SkippedCallers by run-time addresses, at a cost of one look into a table for most samples.
class LeafCallers {
 public:
  // Both must outlive this.
  LeafCallers(const Resolver& resolver, unwind::CallSites& calls) : resolver_(resolver), skipped_(calls) {}

  // The frame that belongs between the first two user frames of the resolver's sample; null if none is
  // known. It lasts until the next call.
  const FrameAddress* between(const FrameAddress& leaf, const FrameAddress& outer) {
    Call& call = calls_[outer.hash() >> (64 - slot_bits)];
    if (call.outer != outer) [[unlikely]]
      call = learn_call(outer);
    if (leaf.address - call.callee < call.callee_size) return nullptr;
    Pair& pair = pairs_[(leaf.hash() ^ outer.hash() << slot_bits) >> (64 - slot_bits)];
    if (pair.leaf != leaf.address || pair.outer != outer) [[unlikely]]
      pair = learn_pair(leaf, outer);
    return pair.caller != FrameAddress() ? &pair.caller : nullptr;
  }

 private:
  static constexpr unsigned slot_bits = 12;

  struct Call {
    FrameAddress outer;
    // Where a leaf lacks no caller. If the callee is not known, that is everywhere.
    RuntimeAddress callee;
    uint64_t callee_size = UINT64_MAX;
  };
  struct Pair {
    RuntimeAddress leaf;
    FrameAddress outer;
    FrameAddress caller;
  };

  Call learn_call(const FrameAddress& outer);
  Pair learn_pair(const FrameAddress& leaf, const FrameAddress& outer);
  unwind::CodePlace place_of(const FrameAddress& frame) const;

  const Resolver& resolver_;
  unwind::SkippedCallers skipped_;
  std::array<Call, size_t{1} << slot_bits> calls_;
  std::array<Pair, size_t{1} << slot_bits> pairs_;
};

}  // namespace perfsift::profile
