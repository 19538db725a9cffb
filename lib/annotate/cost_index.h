#pragma once

#include "annotate/subject.h"

namespace perfsift::annotate {

struct CostOptions {
  bool children = false;
  // If not empty, only samples with this function further out in their call chain count.
  std::string caller;

  bool needs_stacks() const { return children || !caller.empty(); }
};

// A profile's costs by function and instruction.
class CostIndex {
 public:
  CostIndex() = default;
  // `profile` has symbols, stacks if the options need them and inlined frames for a caller, and outlives
  // this. Throws Error if it has no call chains to serve the options, or the caller is in none of them.
  CostIndex(const profile::Profile& profile, const CostOptions& options);

  std::span<const Column> columns() const { return columns_; }
  // All that have a cost, hottest first. Those whose code is not at hand are among them.
  std::span<const Subject> subjects() const { return subjects_; }
  // Every binary with a sample or a frame, also where it has no subject, in a fixed order.
  std::span<const symbols::Binary* const> binaries() const { return binaries_; }
  // The largest share that `subject` has of any event; its children count if they were collected.
  double percent(const Subject& subject) const;
  // The subject that holds `address`, without costs if it has none; nothing if there is no code there.
  std::optional<Subject> subject_at(const symbols::Binary& binary, ElfAddress address) const;

 private:
  std::vector<Column> columns_;
  std::vector<Subject> subjects_;
  std::vector<const symbols::Binary*> binaries_;
};

}  // namespace perfsift::annotate
