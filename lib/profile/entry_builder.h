#pragma once

#include "base/tuple_interner.h"
#include "profile/attribute_interner.h"
#include "profile/build.h"
#include "profile/code_digest.h"

namespace perfsift::profile {

// Sums up the samples that agree in event, attributes, location and stack. Keep one for each thread.
class EntryBuilder {
 public:
  EntryBuilder(const Session& session, const BuildOptions& options);

  // For a sample that the filters leave out.
  void add_to_total(const SampleView& view) { enqueue(view, left_out, {}); }

  // A group of samples goes through these three. The first takes all of a sample but its code.
  void enqueue(const SampleView& view, uint32_t number, CodeDigest code);
  // Adds those whose entries it knows by their digests, and returns the numbers of the others.
  std::span<const uint32_t> add_known();
  // Adds the others, each of which has an item in the three lists. `stacks` may be empty if none has a stack.
  // The entry of a sample whose digest is now 0 is not remembered.
  void add_others(std::span<const LocationId> locations, std::span<const StackId> stacks,
                  std::span<const CodeDigest> digests);

  // Adds a sample at once, at a cost of 1. Returns the index of its entry.
  uint32_t add_prototype(const SampleView& view, LocationId location, StackId stack);

  // Once the whole recording has been read: a profile with only events, attributes, entries and sums.
  Profile finish();

 private:
  using EntryId = Id<Entry>;

  struct Queued {
    Entry entry;
    CodeDigest digest;    // of the whole entry
    uint32_t sample = 0;  // its number, and after add_known() its place among the others
    uint32_t first_amount = 0;
    EntryId id;
  };
  static constexpr uint32_t left_out = UINT32_MAX;

  void enqueue_cost(const SampleView& view, uint32_t sample, CodeDigest code, Cost cost);
  void enqueue_branches(SampleView view, uint32_t sample, CodeDigest code);
  std::span<Queued> queue() { return {queued_.data(), queue_size_}; }
  void prefetch_entries();
  EntryId& first_with_code_of(const Entry& entry);
  EntryId find_or_add(const Entry& entry);
  void add_to(const Queued& queued);

  const Session& session_;
  const BuildOptions& options_;
  const bool counts_branches_;
  std::vector<EventProfile> events_;

  std::vector<AttributeInterner> attributes_;
  TupleInterner<AttributeSetId> sets_;
  std::vector<uint32_t> last_values_;
  AttributeSetId last_set_;

  std::vector<Queued> queued_;  // with room to spare
  size_t queue_size_ = 0;
  std::vector<uint64_t> queued_amounts_;  // by queued entry and metric
  std::vector<uint32_t> unknown_samples_;
  DigestCache<EntryId> recent_;
  std::vector<Entry> entries_;
  std::vector<std::vector<uint64_t>> sums_;  // by metric and entry
  // Most entries are the only one of their code or of their attributes, and so need no hashing.
  std::vector<EntryId> first_by_location_;
  std::vector<EntryId> first_by_stack_;
  std::vector<EntryId> first_by_set_;
  IdIndex<EntryId> others_;
};

}  // namespace perfsift::profile
