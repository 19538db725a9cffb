#pragma once

#include "base/hash.h"
#include "profile/frame_address.h"
#include "profile/machine.h"

namespace perfsift::profile {

// The maps that give a sample's addresses their meaning.
struct SampleMaps {
  const AddressSpace* process = nullptr;
  const AddressSpace* before_exec = nullptr;
  Moment moment;
};

// Numbers the locations that one thread meets, in its own order.
class LocationInterner {
 public:
  explicit LocationInterner(const Machine& machine) : machine_(machine), cache_(size_t{1} << cache_bits) {}

  Location find(FrameAddress frame, const SampleMaps& maps) const;

  LocationId intern(const Location& location) { return locations_.intern(location); }
  LocationId intern(const FrameAddress& frame, const SampleMaps& maps) {
    Cached& cached = cache_slot(frame);
    if (cached.frame != frame) [[unlikely]]
      cached = {frame, intern(find(frame, maps))};
    return cached.location;
  }

  // Where locations are too many for the CPU's cache, it is quicker to number a hundred at a time.
  [[gnu::always_inline]] void enqueue(FrameAddress frame, const SampleMaps& maps) {
    prefetch_memory(&cache_slot(frame));
    if (queue_size_ == queued_.size()) [[unlikely]]
      queued_.resize(2 * queue_size_ + 1);
    queued_[queue_size_++] = {frame, maps};
  }
  // Replaces `ids` with those of the queue, and empties that. The machine must not have moved on.
  void intern_queued(std::vector<LocationId>& ids);

  const std::vector<Location>& locations() const { return locations_.values(); }

 private:
  struct Cached {
    FrameAddress frame;
    LocationId location;
  };
  struct Queued {
    FrameAddress frame;
    SampleMaps maps;
  };
  static constexpr unsigned cache_bits = 15;

  Cached& cache_slot(const FrameAddress& frame) { return cache_[frame.hash() >> (64 - cache_bits)]; }

  const Machine& machine_;
  Interner<Location, LocationId> locations_;
  std::vector<Cached> cache_;
  std::vector<Queued> queued_;  // with room to spare
  size_t queue_size_ = 0;
  std::vector<std::pair<size_t, Location>> uncached_;  // with their places in the queue
};

}  // namespace perfsift::profile
