// The types that describe how a thread spent its time.
#pragma once

#include "profile/ordered_stage.h"

namespace perfsift::waits {

using profile::Prototype;
using ThreadId = Id<struct Thread>;

enum class State : uint8_t { Running, Runnable, Sleeping, Disk, Unknown };

constexpr bool is_blocked(State state) { return state == State::Sleeping || state == State::Disk; }

// What a blocked thread waits for. A futex is a lock whose address can be known.
enum class Wait : uint8_t { None, Unknown, Futex, Lock, Timer, Pipe, Socket, Poll, Child, Disk, PageFault };

// What ended a wait.
struct Waker {
  enum class Kind : uint8_t { Thread, None, Unknown, Timer, Interrupt };

  Kind kind = Kind::None;
  ThreadId thread;    // none too for a thread that the recording does not follow
  uint64_t task = 0;  // see profile::task_readers::task_number()
};

// A time in which one thread stayed in one state, with one stack. A thread's stretches cover its life.
struct Stretch {
  ThreadId thread;
  uint64_t from = 0;
  uint64_t until = 0;
  Prototype prototype;
  State state = State::Unknown;
  Wait wait = Wait::None;
  Waker waker;
  uint32_t parallelism = 1;
  RuntimeAddress lock;
  uint64_t located_lock = 0;  // see profile::StageOutput::locate()
};

}  // namespace perfsift::waits
