#pragma once

#include "unwind/call_sites.h"
#include "unwind/rules.h"

namespace perfsift::unwind {

// See Unwinder::repair(). For one thread.
class ChainRepair {
 public:
  // `rules` must outlive this.
  ChainRepair(const isa::Arch& arch, RuleCache& rules);

  RepairedChain repair(std::span<const RuntimeAddress> chain, PlaceFinder find);

 private:
  // Of the sampled instruction, and of the byte before each later entry.
  using Places = std::array<CodePlace, repaired_entries>;

  // What the sampled function has done so far.
  struct FrameState {
    bool is_known = false;
    bool has_frame = false;  // one that the kernel's walk goes through
    bool has_saved_link = false;
  };
  // What to do with the entries after the first. It holds for every process that maps the same code.
  struct Plan {
    std::array<bool, repaired_entries> drops = {};
    size_t gap_before = 0;         // the entry whose callee is missing, or 0
    std::optional<Bridge> bridge;  // that callee, if the code shows it
    bool is_cut = false;
  };
  struct Key {
    Places places;

    bool operator==(const Key&) const = default;
    friend size_t hash_value(const Key& key) {
      size_t hash = 0;
      for (const CodePlace& place : key.places) hash = hash_mix(hash, place.offset.value);
      return hash;
    }
  };

  FrameState state_at(CodePlace place);
  bool follows_call(CodePlace place);
  Plan plan_link_then_frames(const Places& places);
  Plan plan_link_for_first_frame(const Places& places);
  void close_gap(Plan& plan, const Places& places, size_t inner, size_t outer, bool is_certain);

  const isa::StackConvention& convention_;
  RuleCache& rules_;
  CallSites calls_;
  HashMap<Key, Plan> plans_;
};

}  // namespace perfsift::unwind
