#pragma once

#include <optional>
#include <vector>

#include "profile/prototype_table.h"
#include "waits/sources.h"
#include "waits/stack_clues.h"

namespace perfsift::waits {

// One thing that a record says about a thread, in a form that is the same for all kinds of recording.
struct ThreadEvent {
  enum class Kind : uint8_t {
    Sample,     // it is running; `number` is the period
    Leaving,    // it is about to be switched out for `other`; `number` is a lock's address, or 0
    SwitchOut,  // to `state`
    SwitchIn,
    Waking,      // it wakes `other`; `number` is its own task_number()
    Futex,       // `number` is the address
    OffCpuTime,  // it has waited for `number` nanoseconds
    Fork,        // `other` has made it
    Exit,        // `other` is its parent process; `number` is its own task_number()
    Exec,
    Rename,
    Launch,  // perf has started it, to run the command
    Loss,    // records of its CPU were lost just before
  };

  perfdata::Moment moment;
  uint64_t number = 0;
  Prototype prototype;
  int32_t pid = 0;
  int32_t tid = 0;
  int32_t cpu = -1;
  int32_t other = 0;
  // Tracepoints' fields have the kernel's own ids, which differ from `tid` in a pid namespace.
  int32_t kernel_tid = 0;
  Kind kind = Kind::Sample;
  std::optional<State> state;  // Unknown for a thread that is leaving for good
  Wait wait = Wait::Unknown;
  Waker::Kind waker = Waker::Kind::Thread;
  bool has_prototype = false;
};

// Turns slices into thread events. Each worker needs its own.
class ThreadEventReader {
 public:
  struct Wants {
    bool running_stacks = true;
    bool waiting_stacks = true;
  };

  ThreadEventReader(const profile::Session& session, const Sources& sources, Wants wants,
                    profile::PrototypeTable& prototypes);

  // In order.
  std::vector<ThreadEvent> read(const profile::Slice& slice);

 private:
  bool is_wanted(const Source& source) const;
  void read_change(const perfdata::Change& change, std::vector<ThreadEvent>& events) const;
  void read_sample(const Source& source, ThreadEvent& event);
  void read_switch(const Source& source, ThreadEvent& event);
  void read_waking(ThreadEvent& event);
  uint64_t system_call_argument() const;

  const profile::Session& session_;
  const Sources& sources_;
  const Wants wants_;
  const std::endian order_;
  profile::PrototypeTable& prototypes_;
  profile::Resolver& resolver_;
  StackClues clues_;
};

}  // namespace perfsift::waits
