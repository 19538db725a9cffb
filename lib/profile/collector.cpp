#include "profile/collector.h"

namespace perfsift::profile {

Collector::Collector(const Session& session, const BuildOptions& options, const SampleFilter& filter)
    : options_(options), filter_(filter), resolver_(session), entries_(session, options) {}

void Collector::add(const Slice& slice) {
  for (size_t first = 0; first < slice.samples.size(); first += group_size)
    add_group(slice.samples.subspan(first, std::min(slice.samples.size() - first, group_size)), slice);
}

[[gnu::always_inline]] inline FrameAddress Collector::kept_address() const {
  if (options_.locations == LocationDetail::None) return {{}, LayoutId(), CpuMode::User};
  FrameAddress sampled = resolver_.sampled_address();
  if (options_.locations == LocationDetail::Binary) sampled.set_role(Location::Role::InBinary);
  return sampled;
}

void Collector::add_group(std::span<const perfdata::SampleRef> group, const Slice& slice) {
  std::array<CodeDigest, group_size> digests;
  for (uint32_t sample = 0; sample < group.size(); ++sample) {
    if (!resolver_.visit(group[sample], slice) || !filter_.keeps_event_time_and_cpu(resolver_.sample()))
      continue;
    if (!resolver_.is_task_kept_by(filter_)) {
      entries_.add_to_total(resolver_.view());
      continue;
    }
    const uint64_t address = kept_address().digest();
    const CodeDigest digest =
        keeps_stacks_ ? digest_stack(resolver_, address, max_depth_) : CodeDigest{address};
    digests[sample] = digest;
    entries_.enqueue(resolver_.view(), sample, digest);
  }

  const std::span<const uint32_t> unknown = entries_.add_known();
  new_digests_.clear();
  for (const uint32_t sample : unknown) {
    resolver_.visit(group[sample], slice);
    resolver_.enqueue(kept_address());
    new_digests_.push_back(digests[sample]);
    if (keeps_stacks_) recent_stacks_.prefetch(digests[sample]);
  }
  resolver_.locate_queued(new_locations_);
  if (keeps_stacks_) find_stacks(group, unknown, slice);
  entries_.add_others(new_locations_, new_stacks_, new_digests_);
}

void Collector::find_stacks(std::span<const perfdata::SampleRef> group, std::span<const uint32_t> unknown,
                            const Slice& slice) {
  new_stacks_.assign(unknown.size(), StackId());
  waiting_for_stacks_.clear();
  for (size_t index = 0; index < unknown.size(); ++index) {
    const LocationId location = new_locations_[index];
    if (!options_.stacks && !callers_.is_wanted_at(location, resolver_)) continue;
    new_stacks_[index] = recent_stacks_.find(new_digests_[index]);
    if (new_stacks_[index]) continue;
    resolver_.visit(group[unknown[index]], slice);
    stacks_.enqueue(options_.stacks ? resolver_.stack(max_depth_) : callers_.frames_of(location, resolver_));
    if (resolver_.is_stack_dated()) new_digests_[index] = {};
    waiting_for_stacks_.push_back(index);
  }
  for (const StackId* stack = stacks_.intern_queued().data(); const size_t index : waiting_for_stacks_) {
    new_stacks_[index] = *stack++;
    if (new_stacks_[index]) recent_stacks_.add(new_digests_[index], new_stacks_[index]);
  }
}

Profile Collector::finish() {
  recent_stacks_ = {};
  Profile profile = entries_.finish();
  profile.sources.push_back({.coverage = {.damaged_samples = resolver_.damaged_samples()}});
  profile.locations = resolver_.locations();
  profile.stacks = std::move(stacks_).nodes();
  for (size_t event = 0; event < profile.events.size(); ++event)
    profile.events[event].is_chosen = filter_.keeps_event(EventId(event));
  return profile;
}

}  // namespace perfsift::profile
