#pragma once

#include "datatype/access.h"
#include "profile/load.h"

namespace perfsift::datatype {

// The data that the instruction at each location of a profile touches.
class Attribution {
 public:
  const Access& operator[](profile::LocationId location) const { return accesses_[ids_[location.index()]]; }
  // Of the machine that made the recording.
  uint32_t cache_line_size() const { return cache_line_size_; }

 private:
  friend class Attributor;

  std::vector<Access> accesses_;  // one for each verdict, then those that have a type
  std::vector<uint32_t> ids_;
  uint32_t cache_line_size_ = 0;
};

// profile::load(), and then what needs the code itself: it moves each sample to the instruction that
// LoadOptions::skid blames, and fills Profile::accesses if the dimensions have data types.
profile::Profile load(std::span<const std::shared_ptr<profile::Session>> sessions,
                      profile::LoadOptions options, const Workers& workers);

// A line for a heading that says which instructions have the costs; empty if they are the sampled ones.
std::string describe_skid(const profile::Profile& profile);

}  // namespace perfsift::datatype
