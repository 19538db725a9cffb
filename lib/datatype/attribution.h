#pragma once

#include <map>

#include "datatype/access.h"
#include "profile/profile.h"

namespace perfsift::datatype {

// The data that the instruction at each location of a profile touches.
class Attribution {
 public:
  const Access& operator[](profile::LocationId location) const { return accesses_[ids_[location.index()]]; }
  // The typed operand of a location whose verdict is Division; else null.
  const Access* operand_of_division(profile::LocationId location) const {
    const auto found = operands_.find(location);
    return found != operands_.end() ? &accesses_[found->second] : nullptr;
  }
  // Of the machine that made the recording.
  uint32_t cache_line_size() const { return cache_line_size_; }

 private:
  friend class Attributor;

  std::vector<Access> accesses_;  // one for each verdict, then those that have a type
  std::vector<uint32_t> ids_;
  std::map<profile::LocationId, uint32_t> operands_;
  uint32_t cache_line_size_ = 0;
};

// The pass that needs the code itself, for a profile with places. It moves each sample to the instruction
// that `skid` blames, and with `finds_types` leaves an Attribution among the profile's results.
void attribute_samples(profile::Profile& profile, profile::Skid skid, bool finds_types,
                       const Workers& workers);

// Only for a profile with data types.
inline const Attribution& accesses_of(const profile::Profile& profile) {
  return *profile.result<Attribution>();
}

// A line for a heading that says which instructions have the costs; empty if they are the sampled ones.
std::string describe_skid(const profile::Profile& profile);

}  // namespace perfsift::datatype
