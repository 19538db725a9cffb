#include "pack/sample_digests.h"

namespace perfsift::pack {

size_t hash_value(const SampleDigest& digest) {
  uint64_t hash = hash_mix(digest.needed_registers, static_cast<uint64_t>(digest.end));
  for (const RuntimeAddress frame : digest.frames) hash = hash_mix(hash, frame.value);
  return hash;
}

bool holds_process_state(const perfdata::Event& event) {
  using namespace perfdata::field;
  return event.has(regs_user | regs_intr | stack_user);
}

SampleDigests::Key SampleDigests::key_of(const perfdata::Sample& sample) {
  // A thread has one stack at a time, so the copy, which is slow to hash, counts only for want of a time.
  uint64_t hash = hash_mix(sample.ip.value, sample.stack.size());
  for (const Bytes part : {sample.user_registers.values.bytes(), sample.interrupt_registers.values.bytes(),
                           sample.time == 0 ? sample.stack : Bytes()})
    hash = hash_mix(hash, Hash<std::string_view>()(as_text(part)));
  return {sample.time, sample.tid, hash};
}

void SampleDigests::add(const perfdata::Sample& sample, const SampleDigest& digest) {
  const Key key = key_of(sample);
  const std::scoped_lock lock(mutex_);
  ids_.try_emplace(key, digests_.intern(digest));
}

const SampleDigest& SampleDigests::of(const perfdata::Sample& sample) const {
  const auto found = ids_.find(key_of(sample));
  return found != ids_.end() ? digests_[found->second] : none_;
}

}  // namespace perfsift::pack
