#pragma once

#include "profile/map_tree.h"
#include "profile/timeline.h"

namespace perfsift::profile {

// Names one state of one address space: an address means the same wherever the layout is the same.
using LayoutId = Id<struct Layout>;

// The maps of a process or of the kernel, now and in the recent past.
class AddressSpace {
 public:
  // A child's copy of the maps as they are now.
  AddressSpace fork() const;

  // Names the state before the first map.
  void start_layout(LayoutId layout) { states_.set({}, {layout}, {}); }
  // The newer map wins from `moment` on, and `layout` names the result. No moment before `oldest_needed`
  // will be asked for again.
  void map(const Mapping& mapping, Moment moment, LayoutId layout, Moment oldest_needed);

  const Mapping* find(RuntimeAddress address, Moment moment) const;
  LayoutId layout_at(Moment moment, Interval& valid) const;

 private:
  struct State {
    LayoutId layout;
    MapTree maps;
  };

  Timeline<State> states_;
};

}  // namespace perfsift::profile
