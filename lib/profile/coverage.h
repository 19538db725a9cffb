#pragma once

#include <map>
#include <string>

#include "base/function_ref.h"
#include "perfdata/event.h"
#include "symbols/binary.h"

namespace perfsift::profile {

class Session;
using perfdata::EventId;

// A gap in fewer of an event's samples is not worth a warning.
constexpr double least_notable_share = 0.005;

// Why a sample is not whole.
enum class Gap : uint8_t {
  None,
  // Code has no name.
  UnusableBinary,  // see Binary::problem()
  NoSymbol,
  UnlistedJitCode,
  Unmapped,
  Guest,
  // The stack is wrong, or lacks its outer frames.
  CallerInNoCode,
  LostCallers,  // the kernel's walk passed them by
  NoCallers,
  StackCopy,
  UnreadableStack,
  NoRules,
  OtherStack,  // they are on a stack that a function switched from
  NoUnwinder,
  ChainLimit,
};

// As JSON has it: "whole", "unusable_binary" and so on.
std::string_view name_of(Gap gap);

// What a result takes from debug information, so that its lack is a gap. A kernel's BTF has only types.
enum class DebugNeed : uint8_t { None, Types, Lines };

struct CodeGap {
  Gap gap = Gap::None;
  const symbols::Binary* binary = nullptr;

  auto operator<=>(const CodeGap&) const = default;
};

// All that is wrong with a sample.
struct SampleGaps {
  // The one that the sample is counted under, where it must count once.
  Gap first() const { return own.gap != Gap::None ? own.gap : stack != Gap::None ? stack : callers.gap; }

  auto operator<=>(const SampleGaps&) const = default;

  CodeGap own;      // it names the binary even without a gap
  CodeGap callers;  // of the outermost caller that has one
  Gap stack = Gap::None;
};

struct EventCoverage {
  uint64_t samples() const;

  std::string name;
  std::map<SampleGaps, uint64_t> samples_by_gaps;
};

// How much of a recording could be resolved. Every sample that the filters by event, time, CPU and task
// keep is in it once. An ordered stage's samples count as many times as they have nanoseconds.
struct Coverage {
  // Forgets the samples that fell in the binaries that `keeps` rejects; it may get null.
  void keep_samples_in(FunctionRef<bool(const symbols::Binary*)> keeps);

  // From now on, the code that `is_excused` accepts counts as having its names.
  void excuse(FunctionRef<bool(const CodeGap&)> is_excused);

  // For output that says nothing of where a sample fell, so that code without a map takes nothing from it.
  void excuse_all_code() {
    excuse([](const CodeGap&) { return true; });
  }

  std::map<EventId, EventCoverage> events;
  uint64_t damaged_samples = 0;
};

}  // namespace perfsift::profile
