#pragma once

#include <mutex>
#include <unordered_map>

#include "datatype/analyzer.h"
#include "profile/profile.h"

namespace perfsift::sharing {

// The types and fields of touched bytes. Each answer is null where that is not known, and lives as long as
// this. Safe to share between threads.
class AccessTypes {
 public:
  explicit AccessTypes(const profile::Profile& profile) : profile_(&profile) {}

  // Only while the profile is where it was.
  const datatype::Access* of_sample(size_t entry) const;
  // For an instruction that may have no samples.
  const datatype::Access* of_code(const profile::Location& code) const;
  // By the declaration of the variable that `byte` is in.
  const datatype::Access* of_variable(const profile::Location& byte, const profile::Place& place,
                                      uint16_t size) const;

 private:
  using Key = std::pair<profile::Location, uint16_t>;  // the size is 0 for code

  const datatype::Access* remember(const Key& key, FunctionRef<datatype::Access()> find) const;

  const profile::Profile* profile_;
  datatype::Analyzer analyzer_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<Key, datatype::Access, boost::hash<Key>> known_;  // its values never move
};

}  // namespace perfsift::sharing
