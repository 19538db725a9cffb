#pragma once

#include <array>
#include <mutex>
#include <utility>

#include "base/hash.h"
#include "profile/coverage.h"
#include "profile/location.h"

namespace perfsift::profile {

using CodeGapId = Id<CodeGap>;

// What is wrong with a location, and what it says of a stack that has it. It fits one word.
struct LocationGaps {
  CodeGapId own;
  Gap shape = Gap::None;
  bool is_unnamed_caller : 1 = false;
  bool is_outermost_of_note : 1 = false;
  bool is_in_process : 1 = false;
  bool is_null : 1 = false;        // some runtimes end their chains with a return address of 0
  bool needs_caller : 1 = false;   // a stack that has no other frame in the process is not whole
  bool drops_process : 1 = false;  // exec or exit, beyond which there is no stack to lack
  bool is_ordinary : 1 = false;    // in the middle of a stack it changes nothing
};

// What is wrong with a stack, from its outermost frame down to some frame.
struct StackGaps {
  CodeGapId unnamed;
  Gap shape = Gap::None;
  bool has_frames = false;
};

inline StackGaps with_callee(StackGaps outer, LocationGaps callee) {
  if (callee.is_ordinary && outer.has_frames && outer.shape != Gap::NoCallers) [[likely]]
    return outer;
  if (callee.is_null) return outer;
  if (callee.drops_process) return {.has_frames = true};
  if (!std::exchange(outer.has_frames, true)) {
    if (callee.needs_caller) outer.shape = Gap::NoCallers;
  } else if (outer.shape == Gap::NoCallers && callee.is_in_process) {
    outer.shape = Gap::None;
  }
  // Whatever a frame pointer leads to beyond main, or a thread's first function, is no loss.
  if (callee.is_outermost_of_note && (outer.shape == Gap::CallerInNoCode || outer.shape == Gap::LostCallers))
    return {.has_frames = true};
  if (!outer.unnamed && callee.is_unnamed_caller) outer.unnamed = callee.own;
  if (outer.shape == Gap::None) outer.shape = callee.shape;
  return outer;
}

// Samples by their gaps, under the ids of a GapCounter.
class GapTally {
 public:
  [[gnu::always_inline]] void add(EventId event, CodeGapId own, StackGaps stack, uint64_t samples) {
    const Key key{pair_of(event, own),
                  uint64_t{stack.unnamed.index()} << 8 | static_cast<uint8_t>(stack.shape)};
    Recent& recent = recent_[hash_mix(key.first << 24, key.second) % recent_.size()];
    if (recent.key != key) [[unlikely]]
      replace(recent, key);
    recent.samples += samples;
  }

 private:
  friend class GapCounter;
  using Key = std::pair<uint64_t, uint64_t>;

  struct Recent {
    Key key;
    uint64_t samples = 0;
  };

  void replace(Recent& recent, Key key);

  std::array<Recent, 256> recent_;
  HashMap<Key, uint64_t> earlier_;
};

// The one rule for whether a sample is whole. Threads may judge locations at once.
class GapCounter {
 public:
  // Each thread keeps one. Locations that follow each other mostly have the same gap and function.
  struct Memo {
    CodeGap gap;
    CodeGapId id;
    const symbols::Symbol* symbol = nullptr;  // the last whose name was read
    bool is_first_function = false;
  };

  // `max_stack` is the user's limit, whose cuts are no gaps.
  explicit GapCounter(size_t max_stack) : has_whole_stacks_(max_stack == SIZE_MAX) {}

  // `place` is null where the output has no names.
  LocationGaps judge(const Location& location, const Place* place, Memo& last);

  void add_to(Coverage& coverage, const GapTally& tally,
              FunctionRef<const perfdata::Event&(EventId)> event_of) const;

 private:
  bool has_whole_stacks_;
  std::mutex mutex_;
  Interner<CodeGap, CodeGapId> gaps_;
};

size_t hash_value(const CodeGap& gap);

// Whether it is in main, or in a function that the C library or Go's runtime starts a thread with.
bool is_first_function(const Location& location, const Place& place);

}  // namespace perfsift::profile
