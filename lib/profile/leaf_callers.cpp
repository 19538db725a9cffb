#include "profile/leaf_callers.h"

namespace perfsift::profile {

LeafCallers::Call LeafCallers::learn_call(const FrameAddress& outer) {
  if (outer.role() != Location::Role::ReturnAddress || outer.mode() != CpuMode::User) return {outer};
  const auto [callee, distance] = skipped_.callee_at(place_of(outer));
  return callee != nullptr ? Call{outer, outer.address + distance, callee->size} : Call{outer};
}

LeafCallers::Pair LeafCallers::learn_pair(const FrameAddress& leaf, const FrameAddress& outer) {
  Pair pair{leaf.address, outer};
  if (const std::optional<unwind::Bridge> bridge = skipped_.find(place_of(leaf), place_of(outer))) {
    pair.caller = outer;
    pair.caller.address = outer.address + bridge->distance;
    if (!bridge->is_return_address) pair.caller.set_role(Location::Role::InFunction);
  }
  return pair;
}

unwind::CodePlace LeafCallers::place_of(const FrameAddress& frame) const {
  const Location location = resolver_.find(frame);
  return {location.binary, location.offset - (frame.role() == Location::Role::ReturnAddress ? 1 : 0)};
}

}  // namespace perfsift::profile
