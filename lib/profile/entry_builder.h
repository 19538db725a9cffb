#pragma once

#include "base/prefetch.h"
#include "base/tuple_interner.h"
#include "profile/attribute_interner.h"
#include "profile/build.h"

namespace perfsift::profile {

// Sums up the samples that agree in event, attributes, location and stack. Keep one for each thread.
class EntryBuilder {
 public:
  EntryBuilder(const Session& session, const BuildOptions& options);

  // Without a location, the sample counts only toward its event's total.
  void add(const SampleView& view, LocationId location, StackId stack);
  // The same at a cost of 1. Returns the index of its entry.
  uint32_t add_prototype(const SampleView& view, LocationId location, StackId stack);

  // For a sample that may soon be added: by its stack, or without one by its location.
  void prefetch(StackId stack) const { prefetch_first(first_by_stack_, stack.index()); }
  void prefetch(LocationId location) const { prefetch_first(first_by_location_, location.index()); }

  // Once the whole recording has been read: a profile with only events, attributes, entries and sums.
  Profile finish();

 private:
  using EntryId = Id<Entry>;

  void prefetch_first(const std::vector<EntryId>& firsts, size_t slot) const {
    if (slot < firsts.size() && firsts[slot]) prefetch_memory(&entries_[firsts[slot].index()]);
  }
  size_t add_cost(const SampleView& view, LocationId location, StackId stack, Cost cost);
  void add_branches(SampleView view, LocationId location);
  EntryId find_or_add(const Entry& entry);

  const Session& session_;
  const BuildOptions& options_;
  const bool counts_branches_;
  std::vector<EventProfile> events_;

  std::vector<AttributeInterner> attributes_;
  TupleInterner<AttributeSetId> sets_;
  std::vector<uint32_t> last_values_;
  AttributeSetId last_set_;

  std::vector<Entry> entries_;
  std::vector<std::vector<uint64_t>> sums_;  // by metric and entry
  // Most entries are the only one of their code or of their attributes, and so need no hashing.
  std::vector<EntryId> first_by_location_;
  std::vector<EntryId> first_by_stack_;
  std::vector<EntryId> first_by_set_;
  IdIndex<EntryId> others_;
};

}  // namespace perfsift::profile
