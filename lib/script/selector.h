#pragma once

#include <optional>
#include <ranges>
#include <vector>

#include "profile/code_filter.h"
#include "profile/gap_counter.h"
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

// An address, with the location that it stands for.
struct LocatedAddress {
  profile::LocationId location;
  RuntimeAddress address;
};

// Does to one sample after another what the passes do to a profile, and counts their gaps. Keep one for each
// thread.
class Selector {
 public:
  // `shows_names` says whether code without a name is a gap.
  Selector(const Filters& filters, profile::Resolver& resolver, bool shows_names);

  // Whether the resolver's sample is to be shown. If so, sampled() and perhaps stack() describe it.
  bool select(bool with_stack, bool counts_gaps) {
    const perfdata::Sample& sample = resolver_.sample();
    if (!filters_.samples.keeps_event_time_and_cpu(sample) || !resolver_.is_task_kept_by(filters_.samples))
      return false;
    sampled_ = {resolver_.locate_sample(), sample.ip};
    if (!is_plain_ || with_stack) return select_slowly(with_stack, counts_gaps);
    if (counts_gaps) tally_.add(sample.event, gaps_.of(learnt(sampled_.location)), {}, 1);
    return true;
  }

  LocatedAddress sampled() const { return sampled_; }
  // Innermost first.
  auto stack() const {
    return std::views::iota(size_t{0}, frames_.size()) |
           std::views::transform([locations = locations_.data(), frames = frames_.data()](size_t depth) {
             return LocatedAddress{locations[depth], frames[depth].address};
           });
  }

  // A new location's place is asked for several times in a row.
  const profile::Place& place_of(profile::LocationId id);

  // What the stack filters leave of a location, outermost first. Without them, `expand_inlines` decides.
  std::vector<profile::Frame> visible_frames(profile::LocationId id, const profile::Place& place,
                                             bool expand_inlines);

  void add_gaps_to(profile::Coverage& coverage, const perfdata::Header& header) const;

 private:
  struct KnownPlace {
    profile::LocationId location;
    profile::Place place;
  };

  bool select_slowly(bool with_stack, bool counts_gaps);
  void read_stack();
  void count_gaps();
  bool filter_stack();
  bool keeps_code();
  bool meets(const sort::Condition& condition);
  const profile::LocationVerdict& verdict_on(profile::LocationId id);
  void learn(profile::LocationId id);

  profile::LocationId learnt(profile::LocationId id) {
    if (!gaps_.knows(id)) [[unlikely]]
      learn(id);
    return id;
  }

  const Filters& filters_;
  profile::Resolver& resolver_;
  const bool shows_names_;
  const bool is_plain_;  // there are only the sample filters
  profile::CodeMatcher matcher_{filters_.code};
  std::optional<profile::StackFilter> stack_filter_ = filters_.stacks;
  profile::Speller speller_;

  LocatedAddress sampled_;
  std::span<const profile::FrameAddress> frames_;
  std::vector<profile::LocationId> locations_;  // of those, and perhaps more
  std::vector<profile::FrameAddress> filtered_frames_;
  std::array<KnownPlace, 64> recent_places_;
  std::vector<std::optional<bool>> is_kept_;  // by location
  std::vector<std::optional<profile::LocationVerdict>> verdicts_;
  profile::GapCounter gaps_{filters_.plan.max_stack};

  profile::GapTally tally_;
};

}  // namespace perfsift::script
