#pragma once

#include <optional>
#include <vector>

#include "profile/code_filter.h"
#include "profile/resolver.h"
#include "profile/stack_filter.h"
#include "query/plan.h"
#include "sort/condition.h"

namespace perfsift::script {

// A plan's filters, ready to be applied. All threads share it.
struct Filters {
  // Throws Error for one that cannot be understood, or that needs more than the sample in hand.
  Filters(const query::Plan& of, query::Inputs& inputs);

  const query::Plan& plan;
  profile::SampleFilter samples;
  profile::CodeFilter code;
  std::optional<profile::StackFilter> stacks;
  std::vector<sort::Condition> conditions;
};

// Does to one sample after another what the passes do to a profile. Keep one for each thread.
class Selector {
 public:
  struct Choice {
    bool is_shown = false;
    bool counts_gaps = false;  // a sample that is left out may have been left out for a gap
  };

  Selector(const Filters& filters, profile::Resolver& resolver);

  // For the resolver's sample.
  Choice select(bool with_stack) {
    if (!filters_.samples.keeps_event_time_and_cpu(resolver_.sample()) ||
        !resolver_.is_task_kept_by(filters_.samples))
      return {};
    sampled_ = resolver_.sampled_address();
    set_stack({});
    if (!is_plain_) return select_by_code(with_stack);
    if (with_stack) read_stack();
    return {true, true};
  }

  // These two are what the stack filters leave. Stacks are innermost first.
  const profile::FrameAddress& sampled() const { return sampled_; }
  std::span<const profile::FrameAddress> stack() const { return stack_; }
  std::span<const profile::FrameAddress> whole_stack() const { return whole_stack_; }

  // What the stack filters leave of a location, outermost first. Without them, `expand_inlines` decides.
  std::vector<profile::Frame> visible_frames(const profile::Location& location, const profile::Place& place,
                                             bool expand_inlines);

 private:
  Choice select_by_code(bool with_stack);
  // Copying one member to the other would stall the CPU on a value just written in halves.
  void set_stack(std::span<const profile::FrameAddress> frames) {
    stack_ = frames;
    whole_stack_ = frames;
  }
  void read_stack() { set_stack(resolver_.stack(filters_.plan.max_stack)); }
  bool filter_stack();
  bool keeps_code();
  bool meets(const sort::Condition& condition);
  const profile::LocationVerdict& verdict_on(const profile::FrameAddress& frame);

  const Filters& filters_;
  profile::Resolver& resolver_;
  const bool is_plain_;  // there are only the sample filters
  profile::CodeMatcher matcher_{filters_.code};
  std::optional<profile::StackFilter> stack_filter_ = filters_.stacks;
  profile::Speller speller_;

  profile::FrameAddress sampled_;
  std::span<const profile::FrameAddress> stack_;
  std::span<const profile::FrameAddress> whole_stack_;
  std::vector<profile::FrameAddress> filtered_frames_;
  std::vector<std::optional<bool>> is_kept_;  // by location
  std::vector<std::optional<profile::LocationVerdict>> verdicts_;
};

}  // namespace perfsift::script
