#pragma once

#include "base/child_index.h"
#include "profile/load.h"
#include "profile/resolver.h"
#include "profile/trace_cache.h"

namespace perfsift::profile {

// Sums up the slices that one thread is given, under ids of its own.
class Collector {
 public:
  Collector(const Session& session, const LoadOptions& options, const SampleFilter& filter);

  void add(const Slice& slice);
  // Once the whole recording has been read: a profile of those slices, without sources and places.
  Profile finish();
  Coverage coverage() const { return resolver_.coverage(); }

 private:
  struct ContextKey {
    EventId event;
    NameId comm;
    TaskId task;
    int32_t pid = -1;
    int32_t tid = -1;
    int32_t cpu = -1;
    uint64_t time = 0;
    uint64_t cgroup = 0;

    bool operator==(const ContextKey&) const = default;
    friend size_t hash_value(const ContextKey& key) {
      const uint64_t who =
          hash_mix(key.comm.index(), uint64_t{key.event.index()} << 32 | static_cast<uint32_t>(key.tid));
      return hash_mix(hash_mix(who, key.time + static_cast<uint32_t>(key.cpu)), key.cgroup);
    }
  };
  using EntryKey = std::pair<uint64_t, uint64_t>;  // context and location; stack and detail

  void add_sample();
  void add_branches(ContextId context, LocationId location);
  void add_cost(ContextId context, LocationId location, StackId stack, DetailId detail, Cost cost);
  ContextId context();
  StackId stack();
  DetailId detail();
  TraceId trace();

  const Session& session_;
  const LoadOptions& options_;
  const SampleFilter& filter_;
  const bool has_accesses_;
  const bool has_traces_;
  const bool has_fine_contexts_;  // they tell more apart than event and command
  Resolver resolver_;
  std::vector<EventProfile> events_;
  Interner<ContextKey, ContextId> contexts_;
  ContextId last_context_;
  std::vector<StackNode> stacks_;
  ChildIndex<StackId> callees_;                           // by location
  std::vector<std::pair<Sighting, StackId>> last_stack_;  // outermost first
  Interner<Detail, DetailId> details_;
  Interner<Trace, TraceId> traces_;
  TraceCache<TraceId> traces_by_raw_;
  // In a timeline all of them. Otherwise the first of each trace or else location, which is mostly the only
  // one.
  std::vector<Entry> entries_;
  HashMap<EntryKey, Cost> costs_;  // the others
};

size_t hash_value(const Detail& detail);
size_t hash_value(const Trace& trace);

}  // namespace perfsift::profile
