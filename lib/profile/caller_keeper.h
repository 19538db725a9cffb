#pragma once

#include "profile/resolver.h"

namespace perfsift::profile {

// Whether it is in a large function of a program that has debug information and no libraries linked in. Such
// a function knows its own types, and has most of the samples.
bool is_programs_own_work(const Location& location);

// Keeps a sample's direct caller where that may know the type of an argument. For one thread.
class CallerKeeper {
 public:
  static constexpr size_t depth = 2;

  // Whether a sample there may keep one.
  bool is_wanted_at(LocationId sampled, const Resolver& resolver);
  // The two innermost frames of the resolver's sample, or none. is_wanted_at() must have said yes.
  std::span<const FrameAddress> frames_of(LocationId sampled, Resolver& resolver) const;

 private:
  enum class Wanted : uint8_t { NotAsked, None, InOtherBinaries, All };

  static Wanted callers_wanted(const Location& location);

  std::vector<Wanted> wanted_;  // by location
};

}  // namespace perfsift::profile
