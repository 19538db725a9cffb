#pragma once

#include <optional>
#include <span>

#include "profile/map_tree.h"
#include "profile/timeline.h"

namespace perfsift::profile {

// Names one state of one address space: an address means the same wherever the layout is the same.
using LayoutId = Id<struct Layout>;

// The maps of a process or of the kernel, now and in the recent past.
class AddressSpace {
 public:
  struct MappedDump {
    const symbols::Binary* binary;
    Interval written;  // for this process: what a parent logs after a fork is not the child's

    bool is_written_at(Moment moment) const { return written.contains(moment); }
  };
  struct DumpedCode {
    const symbols::Binary* binary;
    FileOffset offset;
  };

  // A child's copy of the maps as they are now.
  AddressSpace fork(Moment moment) const;

  // Names the state before the first map.
  void start_layout(LayoutId layout) { states_.set({}, {layout}, {}); }
  // The newer map wins from `moment` on, and `layout` names the result. No moment before `oldest_needed`
  // will be asked for again.
  void map(const Mapping& mapping, Moment moment, LayoutId layout, Moment oldest_needed);

  // For a new child: the JIT map that it would write. Code that it inherited may be in its parent's.
  void set_own_jit_map(const symbols::Binary& map, LayoutId layout);
  // Empty until it has anonymous code.
  std::span<const symbols::Binary* const> jit_maps() const { return jit_maps_; }
  std::span<const MappedDump> jit_dumps() const { return jit_dumps_; }
  // The first file that was mapped as code and is no library; null if there is none.
  const symbols::Binary* program() const { return program_; }

  // Anonymous memory that holds a part of a file gives that file's mapping, whose bounds may leave `address`
  // out.
  const Mapping* find(RuntimeAddress address, Moment moment) const;
  // Without -d, perf records only the maps of code. This makes one for a byte of those files' data.
  std::optional<Mapping> find_unrecorded_data(RuntimeAddress address, Moment moment) const;
  // The code that a JIT dump puts at `address`, which goes before `mapping`, the result of find().
  std::optional<DumpedCode> find_dumped(RuntimeAddress address, Moment moment, const Mapping* mapping) const;
  // The maps as they are now.
  MapTree latest() const { return states_.latest() != nullptr ? states_.latest()->maps : MapTree(); }
  LayoutId layout_at(Moment moment, Interval& valid) const;

 private:
  struct State {
    LayoutId layout;
    MapTree maps;
  };

  void note_jit_map(const symbols::Binary& map);
  const Mapping* look_into(const Mapping& anonymous, RuntimeAddress address) const;

  Timeline<State> states_;
  const symbols::Binary* program_ = nullptr;
  std::vector<const symbols::Binary*> jit_maps_;
  std::vector<MappedDump> jit_dumps_;  // the newest first
  Mapping own_jit_map_;                // for all addresses
};

}  // namespace perfsift::profile
