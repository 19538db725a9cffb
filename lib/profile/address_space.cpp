#include "profile/address_space.h"

namespace perfsift::profile {
namespace {

// JITs announce the same range again at each mprotect.
void replace_unless_known(MapTree& maps, const Mapping& mapping) {
  const Mapping* known = maps.find(mapping.start);
  const bool is_known = known != nullptr && known->binary == mapping.binary && known->end >= mapping.end &&
                        known->offset_of(mapping.start) == mapping.offset;
  if (mapping.start < mapping.end && !is_known) maps.replace(mapping);
}

// Anonymous memory is where injected code lives, so it fills only the gaps between such code.
void fill_gaps(MapTree& maps, const Mapping& mapping) {
  const MapTree before = maps;
  RuntimeAddress gap = mapping.start;
  for (const Mapping* known = before.first_ending_after(gap); known != nullptr && known->start < mapping.end;
       known = before.first_ending_after(known->end)) {
    if (!known->is_injected) continue;
    replace_unless_known(maps, mapping.part(gap, known->start));
    gap = known->end;
  }
  replace_unless_known(maps, mapping.part(gap, mapping.end));
}

}  // namespace

AddressSpace AddressSpace::fork() const {
  AddressSpace child;
  if (const State* state = states_.latest()) child.states_.set({}, *state, {});
  return child;
}

void AddressSpace::map(const Mapping& mapping, Moment moment, LayoutId layout, Moment oldest_needed) {
  const MapTree before = states_.latest() != nullptr ? states_.latest()->maps : MapTree();
  MapTree maps = before;
  if (mapping.binary != nullptr && mapping.binary->identity().kind == symbols::BinaryKind::Jit) {
    fill_gaps(maps, mapping);
  } else {
    replace_unless_known(maps, mapping);
  }
  if (maps != before) states_.set(moment, {layout, std::move(maps)}, oldest_needed);
}

const Mapping* AddressSpace::find(RuntimeAddress address, Moment moment) const {
  Interval unused;
  const State* state = states_.at(moment, unused);
  return state != nullptr ? state->maps.find(address) : nullptr;
}

LayoutId AddressSpace::layout_at(Moment moment, Interval& valid) const {
  const State* state = states_.at(moment, valid);
  return state != nullptr ? state->layout : LayoutId();
}

}  // namespace perfsift::profile
