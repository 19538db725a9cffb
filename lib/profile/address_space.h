#pragma once

#include <map>
#include <memory>

#include "profile/timeline.h"
#include "symbols/binary.h"

namespace perfsift::profile {

// Names one state of one address space: an address means the same wherever the layout is the same.
using LayoutId = Id<struct Layout>;

struct Mapping {
  RuntimeAddress start;
  RuntimeAddress end;
  FileOffset offset;                        // of `start`
  const symbols::Binary* binary = nullptr;  // null to unmap the range
  bool is_injected = false;                 // JIT code that `perf inject --jit` put in a file
  Interval life;

  FileOffset offset_of(RuntimeAddress address) const { return offset + (address - start); }
};

// The maps of a process or of the kernel, now and in the recent past.
class AddressSpace {
 public:
  // A child's copy of the maps as they are now.
  AddressSpace fork() const;

  // Names the state before the first map.
  void start_layout(LayoutId layout) { layouts_.set({}, layout, {}); }
  // The newer map wins from `mapping.life.from` on, and `layout` names the result. No moment before
  // `oldest_needed` will be asked for again.
  void map(const Mapping& mapping, LayoutId layout, Moment oldest_needed);

  const Mapping* find(RuntimeAddress address, Moment moment) const;
  LayoutId layout_at(Moment moment, Interval& valid) const;

 private:
  using Live = std::map<RuntimeAddress, Mapping>;

  const Mapping* find_live(RuntimeAddress address) const;
  void split_at(RuntimeAddress address);
  void replace(const Mapping& mapping);

  std::shared_ptr<Live> live_ = std::make_shared<Live>();  // shared with forks until one of them changes it
  std::multimap<RuntimeAddress, Mapping> replaced_;
  uint64_t largest_replaced_ = 0;
  Moment last_replacement_;
  Timeline<LayoutId> layouts_;
};

}  // namespace perfsift::profile
