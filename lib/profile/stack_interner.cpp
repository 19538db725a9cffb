#include "profile/stack_interner.h"

namespace perfsift::profile {

namespace {

// Otherwise the call chain and the maps settle it.
bool has_more_to_its_stack(const perfdata::Event& sampler) {
  return sampler.user_register_mask != 0 || sampler.has_stack_copies() || sampler.has_branch_call_stack();
}

uint64_t hash_of(Bytes chain) {
  static_assert(sizeof(size_t) == 8, "two chains must not share a digest by chance");
  return Hash<std::string_view>()(as_text(chain));
}

}  // namespace

StackInterner::Recent& StackInterner::slot_of(uint64_t chain_hash, const TaskState& task) {
  if (recent_.empty()) recent_.resize(size_t{1} << recent_bits);
  return recent_[hash_mix(chain_hash, task.lasting_layout.index()) >> (64 - recent_bits)];
}

StackId StackInterner::look_past(const Resolver& resolver, const perfdata::SampleRef& ref,
                                 const Slice& slice) {
  ++looks_;
  HashedChain& later = chain_fetched(0) = {};
  if (resolver.sampler() == nullptr || has_more_to_its_stack(*resolver.sampler())) return {};
  if (const Bytes chain = resolver.chain_ahead(ref, slice); !chain.empty()) {
    later = {chain.data(), hash_of(chain)};
    later.slot = &slot_of(later.hash, resolver.task());
    prefetch_memory(later.slot);
  }
  const Recent* nearer = chain_fetched(Resolver::samples_ahead / 2).slot;
  return nearer != nullptr ? nearer->stack : StackId();
}

// Most samples have a chain that was seen before, and one lookup then takes the place of two for each frame.
StackId StackInterner::intern(Resolver& resolver, size_t max_depth) {
  const Bytes chain = resolver.sample().callchain.bytes();
  if (chain.empty() || has_more_to_its_stack(*resolver.sampler()))
    return intern(resolver, resolver.stack(max_depth));
  const TaskState& task = resolver.task();
  const HashedChain& fetched = chain_fetched(Resolver::samples_ahead);
  uint64_t digest = fetched.start == chain.data() ? fetched.hash : hash_of(chain);
  Recent& recent = slot_of(digest, task);
  digest = hash_mix(digest, resolver.sampled_address().hash());
  digest = hash_mix(digest, pair_of(task.lasting_layout, task.kernel_layout));
  digest = hash_mix(digest, max_depth << 16 | resolver.sampler()->max_stack);
  const bool has_lasting_addresses = task.layout == task.lasting_layout || task.jit_history != nullptr;
  if (recent.digest == digest && has_lasting_addresses && recent.certain_jit_lines <= task.certain_jit_lines)
    return recent.stack;
  const StackId stack = intern(resolver, resolver.stack(max_depth));
  if (!resolver.is_stack_dated()) recent = {digest, stack, task.certain_jit_lines};
  return stack;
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
