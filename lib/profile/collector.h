// Once a recording has more locations and stacks than the CPU's cache holds, nearly all of a sample's cost is
// waiting for memory, and each of its lookups needs the answer of the one before. So samples go through in
// groups, one step at a time. First come those that repeat a recent sample. The others then get all their
// locations, all their stacks and all their entries. The lookups of one step do not depend on each other, and
// wait at the same time.
#pragma once

#include "profile/caller_keeper.h"
#include "profile/entry_builder.h"
#include "profile/stack_interner.h"

namespace perfsift::profile {

// Sums up the slices that one thread is given, under ids of its own.
class Collector {
 public:
  // All three must outlive it.
  Collector(const Session& session, const BuildOptions& options, const SampleFilter& filter);

  void add(const Slice& slice);
  std::span<const Location> locations() const { return resolver_.locations(); }
  // A part for merge().
  Profile finish();

 private:
  static constexpr size_t group_size = 64;

  FrameAddress kept_address() const;
  void add_group(std::span<const perfdata::SampleRef> group, const Slice& slice);
  void find_stacks(std::span<const perfdata::SampleRef> group, std::span<const uint32_t> unknown,
                   const Slice& slice);

  const BuildOptions& options_;
  const SampleFilter& filter_;
  const bool keeps_stacks_ = options_.stacks || options_.callers;
  const size_t max_depth_ = options_.stacks ? options_.max_stack : CallerKeeper::depth;
  Resolver resolver_;
  DigestCache<StackId> recent_stacks_;
  StackInterner stacks_{resolver_};
  CallerKeeper callers_;
  EntryBuilder entries_;

  // Of the group's samples that repeat none.
  std::vector<CodeDigest> new_digests_;
  std::vector<LocationId> new_locations_;
  std::vector<StackId> new_stacks_;
  std::vector<size_t> waiting_for_stacks_;
};

}  // namespace perfsift::profile
