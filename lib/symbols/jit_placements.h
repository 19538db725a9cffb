#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/address.h"

namespace perfsift::symbols {

// Which code a JIT had at each address, at each time.
class JitPlacements {
 public:
  // From `time` on, the range holds the code that is stored at `stored`, or else no code.
  struct Placement {
    uint64_t time = 0;
    RuntimeAddress start;
    uint64_t size = 0;
    std::optional<FileOffset> stored;
  };
  // The times from `from` up to, but without, `until`.
  struct Period {
    uint64_t from = 0;
    uint64_t until = UINT64_MAX;
  };

  JitPlacements() = default;
  // No range may wrap around. Throws Error if the index would have more than `most_entries`, which the sum of
  // the sizes bounds.
  JitPlacements(std::vector<Placement> placements, size_t most_entries);

  // Those that ever held `address`, oldest first, as numbers for operator[].
  std::span<const uint32_t> history_of(RuntimeAddress address) const;
  const Placement& operator[](uint32_t number) const { return placements_[number]; }
  // Null if there was none by then.
  const Placement* at(RuntimeAddress address, uint64_t time) const;
  // The period around `time` in which nothing changed.
  Period period_at(uint64_t time) const;

 private:
  std::vector<Placement> placements_;   // by time
  std::vector<RuntimeAddress> bounds_;  // of the stretches
  std::vector<size_t> first_entries_;   // for each stretch, and one more
  std::vector<uint32_t> entries_;
};

}  // namespace perfsift::symbols
