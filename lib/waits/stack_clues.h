#pragma once

#include <vector>

#include "profile/resolver.h"
#include "waits/stretch.h"

namespace perfsift::waits {

// Reads from the names of a sample's functions why its thread waits, or why it wakes another. It serves one
// resolver, and speaks of the sample that this has in hand.
class StackClues {
 public:
  struct AtSwitch {
    Wait wait = Wait::Unknown;
    size_t scheduler_frames = 0;  // the innermost ones, which say how it switched and not why
  };

  explicit StackClues(profile::Resolver& resolver) : resolver_(resolver) {}

  AtSwitch at_switch();
  // For a wake-up from an interrupt, hard or soft: Timer, Interrupt, or Thread if the interrupt only delivers
  // what this thread has just sent to its own machine.
  Waker::Kind in_interrupt();

  enum class Role : uint8_t { None, Scheduler, TimerExpiry, LocalDelivery, Transmission, InterruptExit };
  struct Clue {
    Wait wait = Wait::Unknown;
    Role role = Role::None;
    bool has_name = false;
    bool is_known = false;
  };

 private:
  Clue clue_of(const profile::FrameAddress& frame);

  profile::Resolver& resolver_;
  std::vector<Clue> by_location_;
};

}  // namespace perfsift::waits
