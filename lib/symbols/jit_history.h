#pragma once

#include "symbols/evidence.h"
#include "symbols/jit_map.h"

namespace perfsift::symbols {

// How far a JIT map had been written at each time of a recording, as far as the samples show. Safe to share
// between threads.
class JitHistory {
 public:
  // A span of time in which lines_at() gives the same answers.
  struct Period {
    uint64_t from = 0;
    uint64_t until = UINT64_MAX;
    uint32_t certain_lines = 0;  // so many of the first had been written, beyond doubt
  };

  // `map` must outlive it. `process` is null if nothing is known of the samples.
  JitHistory(const JitMap& map, const Survey::JitProcess* process);

  Period period_at(uint64_t time) const;
  // Once this many lines are certain, `address` and the byte before it belong to their last lines alone.
  uint32_t lines_to_settle(ElfAddress address) const {
    if (address < reused_start_ || address > reused_end_) return 0;
    const auto found = lines_to_settle_.find(address.value >> block_bits_);
    return found != lines_to_settle_.end() ? found->second : 0;
  }
  // The lines that may have held `address` then.
  JitLines lines_at(ElfAddress address, uint64_t time) const;

 private:
  // From `time` on, the lines before `written` exist, and those from `unwritten` on do not.
  struct Step {
    uint64_t time = 0;
    size_t written = 0;
    size_t unwritten = SIZE_MAX;
  };

  void index_reused_blocks();
  void add_step(Step step);
  std::vector<Step>::const_iterator step_at(uint64_t time) const;

  const JitMap& map_;
  ElfAddress reused_start_{UINT64_MAX};  // of all lines that overlap others
  ElfAddress reused_end_;
  unsigned block_bits_ = 6;
  HashMap<uint64_t, uint32_t> lines_to_settle_;  // by block of addresses
  std::vector<Step> steps_{1};
};

}  // namespace perfsift::symbols
