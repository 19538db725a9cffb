#pragma once

#include <mutex>

#include "base/hash.h"
#include "perfdata/sample.h"

namespace perfsift::pack {

// All that results need of the process's state in a sample.
struct SampleDigest {
  std::vector<RuntimeAddress> frames;  // from the stack copy
  perfdata::StackEnd end = perfdata::StackEnd::Complete;
  uint64_t needed_registers = 0;  // by perf's numbers

  bool operator==(const SampleDigest&) const = default;
};
size_t hash_value(const SampleDigest& digest);

bool holds_process_state(const perfdata::Event& event);

// Samples are resolved in the order of time, and rewritten in that of the file. This carries their digests
// from the one pass to the other.
class SampleDigests {
 public:
  // Threads may call it at once.
  void add(const perfdata::Sample& sample, const SampleDigest& digest);
  // An empty one for a sample that counts for nothing, and so was not added.
  const SampleDigest& of(const perfdata::Sample& sample) const;

 private:
  using DigestId = Id<SampleDigest>;
  using Key = std::tuple<uint64_t, int32_t, size_t>;  // a time, a thread, and a hash of the state

  static Key key_of(const perfdata::Sample& sample);

  std::mutex mutex_;
  Interner<SampleDigest, DigestId> digests_;
  HashMap<Key, DigestId> ids_;
  SampleDigest none_;
};

}  // namespace perfsift::pack
