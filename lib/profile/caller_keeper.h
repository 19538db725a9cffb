#pragma once

#include "profile/stack_interner.h"

namespace perfsift::profile {

// Whether it is in a large function of a program that has debug information and no libraries linked in. Such
// a function knows its own types, and has most of the samples.
bool is_programs_own_work(const Location& location);

// Keeps a sample's direct caller where that may know the type of an argument. For one thread.
class CallerKeeper {
 public:
  StackId intern(Resolver& resolver, LocationId sampled, StackInterner& stacks);

 private:
  enum class Wanted : uint8_t { NotAsked, None, InOtherBinaries, All };

  static Wanted callers_wanted(const Location& location);

  std::vector<Wanted> wanted_;  // by location
};

}  // namespace perfsift::profile
