#include "profile/stack_interner.h"

namespace perfsift::profile {

namespace {

// Of all that a stack depends on; empty if that is more than the call chain and the maps.
std::optional<uint64_t> digest_of(const Resolver& resolver, size_t max_depth) {
  static_assert(sizeof(size_t) == 8, "two chains must not share a digest by chance");
  const perfdata::Sample& sample = resolver.sample();
  const perfdata::Event* sampler = resolver.sampler();
  if (sampler == nullptr || sampler->user_register_mask != 0 || sampler->has_stack_copies() ||
      sampler->has_branch_call_stack() || sample.callchain.size() == 0)
    return std::nullopt;
  if (resolver.task().layout != resolver.task().lasting_layout) return std::nullopt;  // it would not last
  uint64_t digest = Hash<std::string_view>()(as_text(sample.callchain.bytes()));
  digest = hash_mix(digest, resolver.sampled_address().hash());
  digest = hash_mix(digest, pair_of(resolver.task().layout, resolver.task().kernel_layout));
  return hash_mix(digest, max_depth << 16 | sampler->max_stack);
}

}  // namespace

// Most samples have a chain that was seen before, and one lookup then takes the place of two for each frame.
StackId StackInterner::intern(Resolver& resolver, size_t max_depth) {
  const std::optional<uint64_t> digest = digest_of(resolver, max_depth);
  if (!digest) return intern(resolver, resolver.stack(max_depth));
  if (recent_.empty()) recent_.resize(size_t{1} << recent_bits);
  Recent& recent = recent_[*digest >> (64 - recent_bits)];
  if (recent.digest != *digest) recent = {*digest, intern(resolver, resolver.stack(max_depth))};
  return recent.stack;
}

// Samples that follow each other share most of their outer frames, which then need no lookup.
StackId StackInterner::intern(Resolver& resolver, std::span<const FrameAddress> frames) {
  const auto from_outside = [&](size_t depth) -> const FrameAddress& {
    return frames[frames.size() - 1 - depth];
  };
  size_t depth = 0;
  while (depth < std::min(frames.size(), last_stack_.size()) &&
         last_stack_[depth].first == from_outside(depth))
    ++depth;
  last_stack_.resize(frames.size());
  StackId stack = depth > 0 ? last_stack_[depth - 1].second : StackId();
  resolver.locate(frames.first(frames.size() - depth), locations_);
  for (; depth < frames.size(); ++depth) {
    const LocationId location = locations_[frames.size() - 1 - depth];
    const StackId callee = callees_.find_or_add(stack, location.index(), StackId(nodes_.size()));
    if (callee.index() == nodes_.size()) nodes_.push_back({location, stack});
    stack = callee;
    last_stack_[depth] = {from_outside(depth), stack};
  }
  return stack;
}

}  // namespace perfsift::profile
