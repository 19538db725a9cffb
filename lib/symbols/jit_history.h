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
  };

  // `map` must outlive it. `process` is null if nothing is known of the samples.
  JitHistory(const JitMap& map, const Survey::JitProcess* process);

  Period period_at(uint64_t time) const;
  // All lines that overlap others lie between these.
  ElfAddress reused_start() const { return reused_start_; }
  ElfAddress reused_end() const { return reused_end_; }
  // The lines that may have held `address` then.
  JitLines lines_at(ElfAddress address, uint64_t time) const;

 private:
  // From `time` on, the lines before `written` exist, and those from `unwritten` on do not.
  struct Step {
    uint64_t time = 0;
    size_t written = 0;
    size_t unwritten = SIZE_MAX;
  };

  void add_step(Step step);
  std::vector<Step>::const_iterator step_at(uint64_t time) const;

  const JitMap& map_;
  ElfAddress reused_start_{UINT64_MAX};
  ElfAddress reused_end_;
  std::vector<Step> steps_{1};
};

}  // namespace perfsift::symbols
