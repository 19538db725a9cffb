#include "script/selector.h"

#include <algorithm>

#include "base/error.h"
#include "profile/whole_stacks.h"

namespace perfsift::script {

using profile::Location;
using profile::LocationId;

Filters::Filters(const query::Plan& of, query::Inputs& inputs)
    : plan(of),
      samples(plan.filter, inputs.sessions[0]->header(), inputs.sessions[0]->path()),
      code(plan.filter) {
  if (plan.filter.filters_stacks()) stacks.emplace(plan.filter, plan.naming);
  for (const std::string& typed : plan.filter.conditions) {
    const sort::Key& key = conditions.emplace_back(typed, inputs.keys, inputs.events, inputs.name()).key();
    if (key.needs.data_types || key.needs.parents || key.attribute.is_of_branch)
      fail("--where {}: script takes each sample as it comes, and only report can give that key", key.name);
  }
}

Selector::Selector(const Filters& filters, profile::Resolver& resolver)
    : filters_(filters),
      resolver_(resolver),
      is_plain_(filters.code.keeps_all() && !filters.stacks && filters.conditions.empty()),
      speller_({.demangle = filters.plan.naming.demangle, .full_paths = filters.plan.naming.full_paths}) {}

Selector::Choice Selector::select_by_code(bool with_stack) {
  const auto is_kept = [&] {
    return keeps_code() && std::ranges::all_of(filters_.conditions, [&](const sort::Condition& condition) {
             return condition.key().part == sort::Part::Code || meets(condition);
           });
  };
  if (stack_filter_) {
    read_stack();
    return {filter_stack() && is_kept(), true};
  }
  // A sample that is left out is not unwound. It is a gap all the same if only a missing name left it out.
  const bool is_shown = is_kept();
  if (is_shown && with_stack) read_stack();
  return {is_shown, filters_.code.keeps_binary(resolver_[resolver_.locate(sampled_)])};
}

bool Selector::filter_stack() {
  std::vector<profile::FrameAddress>& frames = filtered_frames_;
  frames.assign(whole_stack_.begin(), whole_stack_.end());
  const auto starts_with_sample = [&] {
    const Location sampled = resolver_.find(sampled_);
    const Location innermost = resolver_.find(frames[0]);
    return is_sampled_frame(sampled, find_place(sampled), innermost, find_place(innermost));
  };
  if (frames.empty() || (frames[0] != sampled_ && !starts_with_sample())) frames.emplace(frames.begin());
  frames[0] = sampled_;

  profile::StackVerdict<size_t> verdict;
  for (size_t depth = frames.size(); depth-- > 0;) verdict.add_callee(verdict_on(frames[depth]), depth);
  if (!verdict.is_kept()) return false;
  size_t count = 0;
  for (size_t depth = verdict.innermost(); depth < frames.size(); ++depth)
    if (verdict_on(frames[depth]).visible_frames > 0) frames[count++] = frames[depth];
  stack_ = std::span(frames).first(count);
  sampled_ = frames[0];
  return true;
}

const profile::LocationVerdict& Selector::verdict_on(const profile::FrameAddress& frame) {
  const LocationId id = resolver_.locate(frame);
  if (id.index() >= verdicts_.size()) verdicts_.resize(resolver_.locations().size());
  std::optional<profile::LocationVerdict>& verdict = verdicts_[id.index()];
  if (!verdict) {
    const profile::Place place = find_place(resolver_[id]);
    std::vector<profile::Frame> frames = frames_at(id, resolver_[id], place, filters_.plan.inline_frames);
    verdict = stack_filter_->judge(resolver_[id], place, frames);
  }
  return *verdict;
}

std::vector<profile::Frame> Selector::visible_frames(const Location& location, const profile::Place& place,
                                                     bool expand_inlines) {
  const bool rewrites = filters_.plan.filter.rewrites_stacks();
  std::vector<profile::Frame> frames =
      frames_at({}, location, place, filters_.plan.inline_frames && (expand_inlines || rewrites));
  if (rewrites) frames.resize(stack_filter_->judge(location, place, frames).visible_frames);
  if (!expand_inlines && frames.size() > 1) frames = {whole_of(frames)};
  return frames;
}

bool Selector::keeps_code() {
  const LocationId id = resolver_.locate(sampled_);
  if (id.index() >= is_kept_.size()) is_kept_.resize(resolver_.locations().size());
  std::optional<bool>& is_kept = is_kept_[id.index()];
  if (is_kept) return *is_kept;
  const auto needs_place = [](const sort::Condition& condition) { return condition.key().needs.symbols; };
  const Location& location = resolver_[id];
  const profile::Place place = stack_filter_ || !filters_.code.symbols().empty() ||
                                       std::ranges::any_of(filters_.conditions, needs_place)
                                   ? find_place(location)
                                   : profile::Place();
  is_kept = matcher_.keeps(location, place) &&
            std::ranges::all_of(filters_.conditions, [&](const sort::Condition& condition) {
              return condition.key().part != sort::Part::Code ||
                     condition.holds_for({.speller = speller_,
                                          .argument = condition.key().argument,
                                          .where = &location,
                                          .place = place,
                                          .frame = visible_frames(location, place, false)[0]});
            });
  return *is_kept;
}

bool Selector::meets(const sort::Condition& condition) {
  const profile::Attribute& attribute = condition.key().attribute;
  const profile::SampleView view = resolver_.view();
  sort::Subject subject{speller_};
  std::string text;
  Location location;
  if (attribute.address != nullptr || attribute.datum != nullptr) {
    const profile::Datum datum = attribute.datum != nullptr
                                     ? attribute.datum(view)
                                     : profile::Datum{resolver_.find_anywhere(attribute.address(view))};
    location = datum.location;
    subject.number = datum.owner;
    subject.where = &location;
    subject.place = find_place(location);
  } else if (attribute.trace_text != nullptr) {
    text = attribute.trace_text(view, attribute.argument);
  } else {
    subject.number = attribute.read_number(view, filters_.plan.time_quantum);
  }
  if (attribute.identify != nullptr) {
    profile::NamedNumber named = attribute.identify(subject.number, view.session);
    subject.number = named.number;
    // A task's last name is not known yet.
    text = condition.key().kind == sort::Kind::Task ? resolver_.name_now(static_cast<int32_t>(named.number))
                                                    : std::move(named.name);
  }
  subject.text = text;
  return condition.holds_for(subject);
}

}  // namespace perfsift::script
