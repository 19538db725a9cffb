#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "base/hash.h"
#include "profile/coverage.h"
#include "profile/filter.h"
#include "profile/location.h"
#include "profile/session.h"

namespace perfsift::perfdata {
class Tracepoints;
}
namespace perfsift::unwind {
class Unwinder;
}

namespace perfsift::profile {

// An address with all that its meaning depends on. Equal sightings have the same location.
struct Sighting {
  RuntimeAddress address;
  LayoutId layout;
  CpuMode mode = CpuMode::Unknown;
  Location::Role role = Location::Role::Exact;

  bool operator==(const Sighting&) const = default;
};

// Turns one sample after another into a thread, locations and a stack. Keep one for each thread: it
// numbers the locations in its own order.
class Resolver {
 public:
  explicit Resolver(const Session& session);
  Resolver(const Resolver&) = delete;
  ~Resolver();

  // Makes `ref`, which is of `slice`, the sample that the other methods speak of. False if it is damaged.
  bool visit(const perfdata::SampleRef& ref, const Slice& slice);
  const perfdata::Sample& sample() const { return sample_; }
  const TaskState& task() const { return *task_; }
  bool is_task_kept_by(const SampleFilter& filter) const {
    return filter.keeps_every_task() ||
           filter.keeps_task(sample_.pid, sample_.tid, session_.machine().name_of(task_->name, sample_.tid));
  }

  // Where the sample fell. It counts toward coverage(), so call it once for each sample that is kept.
  LocationId count_sample();
  // The frames, innermost first and at most `max_depth`; one more marks a cut. Empty if none were recorded.
  std::span<const Sighting> stack(size_t max_depth);
  LocationId locate(const Sighting& sighting) {
    CachedLocation& cached =
        cache_[hash_mix(sighting.layout.index(), sighting.address.value) >> (64 - cache_bits)];
    if (cached.sighting != sighting || !cached.location) [[unlikely]]
      cached = {sighting, locate_slowly(sighting)};
    return cached.location;
  }
  // For a branch or data address, which may be the thread's or the kernel's.
  LocationId locate_anywhere(RuntimeAddress address);
  // The fields of a tracepoint; valid until the next call.
  std::string_view trace_text();

  const Location& operator[](LocationId id) const { return locations_[id]; }
  const std::vector<Location>& locations() const { return locations_.values(); }
  Coverage coverage() const;

 private:
  struct CachedTask {
    size_t batch = 0;
    int32_t pid = 0;
    int32_t tid = 0;
    TaskState state;
  };
  struct CachedLocation {
    Sighting sighting;
    LocationId location;
  };
  static constexpr unsigned cache_bits = 14;

  Sighting sighting_of(RuntimeAddress address, CpuMode mode,
                       Location::Role role = Location::Role::Exact) const {
    return {address, mode == CpuMode::Kernel ? task_->kernel_layout : task_->layout, mode, role};
  }
  LocationId locate_slowly(const Sighting& sighting);
  Cut add_recorded_frames();
  void add_branch_frames();
  Cut add_unwound_frames();
  void add_link_register();

  const Session& session_;
  const perfdata::Header& header_;
  const isa::Arch* arch_;
  const perfdata::Event* sampler_ = nullptr;
  perfdata::Sample sample_;
  Moment moment_;
  const TaskState* task_ = nullptr;
  std::array<CachedTask, 64> tasks_;

  Interner<Location, LocationId> locations_;
  std::vector<CachedLocation> cache_;
  std::vector<uint64_t> samples_by_location_;
  Coverage coverage_;

  std::vector<Sighting> frames_;
  size_t first_user_frame_ = 0;
  std::vector<RuntimeAddress> unwound_;
  std::unique_ptr<unwind::Unwinder> unwinder_;
  std::unique_ptr<perfdata::Tracepoints> tracepoints_;
};

}  // namespace perfsift::profile
