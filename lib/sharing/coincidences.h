#pragma once

#include "sharing/activity.h"
#include "sharing/touches.h"

namespace perfsift::sharing {

// Judges the lines that are sampled too thinly to speak for themselves, by all the lines of the same code.
class Coincidences {
 public:
  // The touches of each line are in order of time.
  Coincidences(std::span<const std::span<Touch>> lines, const profile::Profile& profile,
               const Activity& activity, profile::EventId event, const Workers& workers);

  // Marks conflicts and counts the evidence, as the judges in conflicts.h do. Empty if the line has samples
  // enough for those, or its code has too few to tell.
  std::optional<size_t> judge(std::span<Touch> line) const;

 private:
  using FunctionPair = std::pair<const void*, const void*>;
  enum class Ruling : uint8_t { Open, InTurn, AtOnce };
  // Of the pairs of touches that may disturb each other.
  struct Tally {
    uint64_t near = 0;
    uint64_t within_reach = 0;  // the near ones too
    uint64_t lines = 0;         // with a near pair of two running threads
    const Touch* last_line = nullptr;
  };
  using Tallies = HashMap<FunctionPair, Tally>;

  static Ruling ruling_on(const Tally& tally);
  const void* function_of(const Touch& touch) const;
  FunctionPair functions_of(const Touch& one, const Touch& other) const;
  bool is_thin(std::span<const Touch> line) const;
  void count(std::span<const Touch> line, Tallies& tallies) const;

  const profile::Profile& profile_;
  const Activity& activity_;
  profile::EventId event_;
  uint64_t near_;                          // in nanoseconds
  HashMap<FunctionPair, Ruling> rulings_;  // without the open ones
};

}  // namespace perfsift::sharing
