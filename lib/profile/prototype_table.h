#pragma once

#include "profile/entry_builder.h"
#include "profile/ordered_stage.h"
#include "profile/stack_interner.h"

namespace perfsift::profile {

// Numbers the distinct prototypes that one thread makes. Each is an entry of a builder, for now without cost.
class PrototypeTable {
 public:
  PrototypeTable(uint32_t number, const Session& session, const BuildOptions& options,
                 const SampleFilter& filter);

  Resolver& resolver() { return resolver_; }

  // Of the sample that resolver() has in hand, as if it had been taken outside its innermost `skipped`
  // recorded frames.
  Prototype of_sample(size_t skipped = 0);
  // Of the thread that resolver() has in hand, with "[no stack]" for its code.
  Prototype of_thread();

  // A part of a profile, whose entries are the prototypes.
  Profile finish();

 private:
  std::optional<Prototype> filtered_out() const;
  StackId stack_of(std::span<const FrameAddress> frames);

  uint32_t number_;
  const BuildOptions& options_;
  const SampleFilter& filter_;
  Resolver resolver_;
  StackInterner stacks_{resolver_};
  EntryBuilder entries_;
};

}  // namespace perfsift::profile
