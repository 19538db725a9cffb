#pragma once

#include <memory>

#include "query/plan.h"

namespace perfsift::query {

// load(), for a user who asks one thing after another of the same recordings. Most plans differ only in their
// passes, so it keeps each profile as it was before those, for as long as one that was made from it is in
// use.
class Loader {
 public:
  // `inputs` have the same sessions each time. Throws Error as load() does, and if a pipe would have to be
  // read again.
  std::shared_ptr<const profile::Profile> load(Inputs& inputs, Plan plan, const Workers& workers);

 private:
  struct Built {
    profile::BuildOptions options;
    profile::Profile profile;
  };

  std::shared_ptr<const Built> build(const Inputs& inputs, const profile::BuildOptions& options,
                                     const Workers& workers);

  std::vector<std::weak_ptr<const Built>> built_;
  bool has_read_ = false;
};

}  // namespace perfsift::query
