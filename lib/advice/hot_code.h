#pragma once

#include <map>

#include "base/workers.h"
#include "datatype/analyzer.h"
#include "profile/profile.h"

namespace perfsift::advice {

using RegionId = Id<struct CodeRegion>;

// The samples of one thread in some code.
struct ThreadActivity {
  ThreadActivity& operator+=(const ThreadActivity& other);
  bool overlaps(const ThreadActivity& other) const;

  uint64_t samples = 0;
  uint64_t first_time = UINT64_MAX;
  uint64_t last_time = 0;
};
using ThreadKey = std::pair<uint64_t, uint64_t>;  // the ids of the process and the thread

// A loop, a case of a jump table, or the rest of a function.
struct CodeRegion {
  // Each chance is that of running in one round of the region.
  struct Step {
    datatype::Access access;
    double chance = 1;
    bool moves_on = false;  // its address differs from round to round
    bool confirms = false;  // a comparison that a search makes only after another test, as of a hash
  };
  struct Call {
    RegionId callee;
    double chance = 1;
  };

  const symbols::Binary* binary = nullptr;
  const symbols::Symbol* function = nullptr;
  ElfAddress address;
  bool is_loop = false;
  uint64_t samples = 0;
  std::vector<Step> steps;  // those that touch a struct, with or without samples
  std::vector<Call> calls;
  std::vector<RegionId> neighbours;  // the regions around it and inside it, and those that call its function
  std::map<ThreadKey, ThreadActivity> threads;
};

// The functions that have samples and those that they call, with all that they do to structs.
class HotCode {
 public:
  // Only the locations that `keeps` accepts count.
  HotCode(const profile::Profile& profile, FunctionRef<bool(profile::LocationId)> keeps,
          const datatype::Analyzer& analyzer, const Workers& workers);

  std::span<const CodeRegion> regions() const { return regions_; }
  const CodeRegion& operator[](RegionId id) const { return regions_[id.index()]; }
  // None if its function was not read.
  RegionId region_of(profile::LocationId location) const { return owners_[location.index()]; }
  uint64_t samples() const { return samples_; }

 private:
  struct Function;
  struct Functions;

  // The hot ones, and their callees.
  void read(Functions& functions, const datatype::Analyzer& analyzer, const Workers& workers) const;
  void join(Functions& functions);
  void count_threads(const profile::Profile& profile);

  std::vector<CodeRegion> regions_;
  std::vector<RegionId> owners_;  // by location
  uint64_t samples_ = 0;
};

}  // namespace perfsift::advice
