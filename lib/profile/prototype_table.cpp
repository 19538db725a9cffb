#include "profile/prototype_table.h"

namespace perfsift::profile {

PrototypeTable::PrototypeTable(uint32_t number, const Session& session, const BuildOptions& options,
                               const SampleFilter& filter)
    : number_(number), options_(options), filter_(filter), resolver_(session), entries_(session, options) {}

std::optional<Prototype> PrototypeTable::filtered_out() const {
  if (!filter_.keeps_cpu(resolver_.sample().cpu)) return Prototype{Prototype::uncounted};
  if (!resolver_.is_task_kept_by(filter_)) return Prototype{Prototype::only_in_total};
  return std::nullopt;
}

StackId PrototypeTable::stack_of(std::span<const FrameAddress> frames) {
  if (!options_.stacks) return {};
  stacks_.enqueue(frames);
  return stacks_.intern_queued()[0];
}

Prototype PrototypeTable::of_sample(size_t skipped) {
  if (const std::optional<Prototype> left_out = filtered_out()) return *left_out;
  if (!options_.stacks && options_.symbolize == Symbolize::Nothing) skipped = 0;  // no one will see it
  std::span<const FrameAddress> frames;
  if (options_.stacks) {
    frames = resolver_.stack(std::max(options_.max_stack, options_.max_stack + skipped));
  } else if (skipped > 0) {
    frames = resolver_.recorded_stack();
    if (frames.size() <= skipped) frames = resolver_.stack(skipped + 1);
  }
  if (skipped >= frames.size()) skipped = 0;
  const LocationId location = skipped > 0 ? resolver_.locate(frames[skipped]) : resolver_.locate_sample();
  const StackId stack = stack_of(frames.subspan(skipped));
  return {number_, entries_.add_prototype(resolver_.view(), location, stack)};
}

Prototype PrototypeTable::of_thread() {
  if (const std::optional<Prototype> left_out = filtered_out()) return *left_out;
  const FrameAddress mark({}, LayoutId(), CpuMode::Unknown, Location::Role::NoStack);
  const StackId stack = stack_of({&mark, 1});
  return {number_, entries_.add_prototype(resolver_.view(), resolver_.locate(mark), stack)};
}

Profile PrototypeTable::finish() {
  Profile profile = entries_.finish();
  profile.sources.push_back({.coverage = {.damaged_samples = resolver_.damaged_samples()}});
  profile.locations = resolver_.locations();
  profile.stacks = std::move(stacks_).nodes();
  return profile;
}

}  // namespace perfsift::profile
