// A table may have millions of rows, most of them too small to be shown. So its entries are dealt into
// shards by the hash of their keys' values, in such a way that no row has entries in two shards. Each shard
// is then summed up on its own: by any thread, with hash tables that fit the cache, and leaving behind only
// the rows that are shown.
#pragma once

#include <optional>
#include <vector>

#include "report/call_tree.h"

namespace perfsift::report {

// What one event cost in one row.
struct Costs {
  Cost self;
  Cost children;
};

// The keys in which all rows that an entry adds to have the same values. Callers have rows of their own, and
// a hierarchy has rows with only the first key.
std::vector<size_t> sharding_keys(const Schema& schema);

// The rows of some entries of one event, or of a group.
class Shard {
 public:
  explicit Shard(const Classifier& classifier) : rows(classifier), classifier_(classifier) {}

  // For each event in turn. `entries` are indexes into the profile's, and `total` is 100%.
  void add_event(std::span<const uint32_t> entries, Cost total, CallTree::Scratch& scratch);

  // After the last event.
  void finish();

  Rows rows;
  std::vector<std::vector<Costs>> costs;    // by event and row
  std::vector<std::vector<uint64_t>> sums;  // by event and metric, and by row
  std::optional<CallTree> tree;             // of the first event

 private:
  const Classifier& classifier_;
};

}  // namespace perfsift::report
