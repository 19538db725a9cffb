#pragma once

#include "profile/stack_interner.h"

namespace perfsift::profile {

// Keeps a sample's direct caller where that may know the type of an argument. For one thread.
class CallerKeeper {
 public:
  // None for a call within a binary that has no debug information.
  StackId intern(Resolver& resolver, LocationId sampled, StackInterner& stacks);

 private:
  bool may_have_types(const symbols::Binary& binary);

  HashMap<const symbols::Binary*, bool> may_have_types_;
};

}  // namespace perfsift::profile
