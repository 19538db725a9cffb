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
  // `profile` must outlive this. It has symbols, stacks if the options need them, and inlined frames if they
  // name a caller. Throws Error if it lacks the call chains for the options, or the caller is in none.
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

  // Calls its second argument with each group that the location is in.
  using Grouping = FunctionRef<void(profile::LocationId, FunctionRef<void(size_t group)>)>;

  const profile::Profile& profile() const { return *profile_; }
  // By location.
  std::vector<profile::Cost> own_costs(size_t column) const;
  // By group, the cost of the samples that fell in it or came through it.
  std::vector<profile::Cost> children_costs(size_t column, size_t group_count, Grouping grouping) const;

 private:
  bool counts(const profile::Entry& entry, size_t column) const;

  const profile::Profile* profile_ = nullptr;
  std::optional<std::vector<bool>> through_caller_;  // by stack
  std::vector<profile::EventId> events_;             // by column
  std::vector<Column> columns_;
  std::vector<Subject> subjects_;
  std::vector<const symbols::Binary*> binaries_;
};

}  // namespace perfsift::annotate
