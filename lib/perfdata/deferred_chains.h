#pragma once

#include <optional>
#include <vector>

#include "base/hash.h"
#include "perfdata/batch.h"
#include "perfdata/sample_index.h"

namespace perfsift::perfdata {

// With `--call-graph fp,defer`, a kernel sample's chain ends in a cookie. The user frames follow in a
// record of their own when the thread returns to user space, perhaps on another CPU and much later.
class DeferredChains {
 public:
  // Whether a sample of the event can be waiting for user frames.
  static bool applies_to(const Event& event);

  // False if the sample has no cookie.
  bool note_sample(const Sample& sample, uint64_t time);
  // `body` is without its stamp. Throws Error if it is damaged.
  void note_frames(int32_t tid, uint64_t time, ByteReader body);
  // No frames will come for that thread.
  void note_exit(int32_t tid, uint64_t time);

  // The time of the oldest sample whose frames may still come.
  std::optional<uint64_t> oldest_waiting() const;
  // If the run is a sample whose user frames have come, makes it a copy that has them.
  void complete(SortedRun& run, const SampleIndex& index) const;
  // No sample before `time` is left to complete.
  void forget_before(uint64_t time);

 private:
  struct Chain {
    uint64_t first_sample = UINT64_MAX;
    std::optional<uint64_t> arrival;
    std::vector<uint8_t> frames;
  };
  HashMap<std::pair<int32_t, uint64_t>, Chain> chains_;  // by tid and cookie
  HashMap<int32_t, uint64_t> exits_;
};

}  // namespace perfsift::perfdata
