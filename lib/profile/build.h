#pragma once

#include <memory>
#include <span>
#include <vector>

#include "profile/filter_options.h"
#include "profile/metric.h"
#include "profile/profile.h"
#include "profile/session.h"

namespace perfsift::profile {

// Which locations get their places. The kernel's are slow to find.
enum class Symbolize : uint8_t { Nothing, OutsideKernel, KernelIfItHasCode, All };

// How much of their locations a view needs to tell samples apart.
enum class LocationDetail : uint8_t { None, Binary, Address };

// What to keep of each sample. Each thing that tells samples apart costs time and memory.
struct BuildOptions {
  // Each branch of a sample then counts 1, in place of the sample.
  bool counts_branches() const;
  bool has_stage() const { return cost != nullptr && cost->stage != nullptr; }

  std::vector<Attribute> attributes;
  const Metric* cost = nullptr;                        // null for the period
  std::vector<const Metric*> metrics;                  // further ones
  bool sums_samples = true;                            // if not, each is an entry
  LocationDetail locations = LocationDetail::Address;  // with less, addresses share a location
  bool stacks = false;
  bool callers = false;  // without `stacks`, entries still get their two innermost frames
  size_t max_stack = SIZE_MAX;
  uint64_t time_quantum = 100'000'000;  // nanoseconds
  Symbolize symbolize = Symbolize::Nothing;
  // Inlined frames or lines will be looked up, so a spare thread may start on the debug information.
  bool preloads_debug_info = false;
  FilterOptions filter;  // of which only the events, tasks, CPUs and times apply here
  ProgressListener on_progress;
};

// Reads the sessions, which must be unread, in parallel and sums them up. Events with the same name are
// one event, and so are binaries with the same code. Commands call query::load(), which goes on from here.
Profile build(std::span<const std::shared_ptr<Session>> sessions, const BuildOptions& options,
              const Workers& workers);

// Fills in the places that Symbolize::OutsideKernel left out.
void find_kernel_places(Profile& profile, const Workers& workers);

}  // namespace perfsift::profile
