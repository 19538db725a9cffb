// The ordered stage is for costs that no single sample tells, such as the time between two context switches.
//
// Threads read slices in parallel, as they do for any profile. A stage turns each slice into a step, and
// keeps the recorded samples that it may want later as prototypes. The steps then run one at a time in the
// order of the recording, and emit samples of the stage's own: a prototype, a cost, and values for the
// attributes that only the stage knows. These replace the recorded samples, as those of one event.
#pragma once

#include <functional>
#include <memory>

#include "profile/build.h"

namespace perfsift::profile {

class PrototypeTable;
class SampleFilter;
class StageOutput;

// The thread, attributes, location and stack of a recorded sample, which stay known after its record is gone.
struct Prototype {
  // In place of a table, for a sample that the filters leave out.
  static constexpr uint32_t only_in_total = UINT32_MAX - 1;
  static constexpr uint32_t uncounted = UINT32_MAX;

  uint64_t packed() const { return uint64_t{table} << 32 | entry; }
  bool operator==(const Prototype&) const = default;

  uint32_t table = uncounted;
  uint32_t entry = 0;
};

// One stage serves one recording.
class OrderedStage {
 public:
  using Step = std::function<void()>;

  virtual ~OrderedStage() = default;
  // Threads call it at once, each with a table of its own. The slice's samples are in time order,
  // with the context switches among them.
  virtual Step read(const Slice& slice, PrototypeTable& prototypes, unsigned worker) = 0;
  // After the last step.
  virtual void finish() = 0;
};

// All of it outlives the stage.
struct StageContext {
  const Session& session;
  const BuildOptions& options;
  const SampleFilter& filter;
  StageOutput& output;
  unsigned worker_count;
};

// What a Metric that needs a stage says about it.
struct StageDefinition {
  // Throws Error if the recording lacks what the stage needs.
  std::unique_ptr<OrderedStage> (*make)(const StageContext&) = nullptr;
  // The attributes that its samples have values for, in their order.
  std::span<const std::string_view> attribute_names;
  uint64_t sample_fields = 0;     // that its samples have, whatever was recorded
  bool takes_tid_option = false;  // it gives --tid a meaning of its own, so that is no filter
  bool emits_stretches = false;   // each sample costs the time from its own to its end
  // For a report, where they are not the usual ones.
  std::string_view default_keys;
  std::string_view default_keys_without_stacks;
};

// The event that the samples of `metric`'s stage belong to.
perfdata::Event stage_event(const Metric& metric, std::span<const perfdata::Event> recorded);

// Reads the session through the stage of options.cost. The profiles are parts for merge().
std::vector<Profile> collect_in_order(Session& session, const BuildOptions& options,
                                      const ReplayOptions& replay, const Workers& workers);

}  // namespace perfsift::profile
