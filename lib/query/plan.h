#pragma once

#include <functional>

#include "profile/build.h"
#include "sort/key.h"

namespace perfsift::query {

struct Plan;

// The recordings to load, which are still unread, and the keys that they can be asked for.
struct Inputs {
  explicit Inputs(std::vector<std::shared_ptr<profile::Session>> opened);

  // For messages.
  std::string name() const;
  // Throws Error if no event has them.
  void require_call_chains() const;
  // If the plan's cost has an ordered stage, so that the keys of its samples can be asked for.
  void add_stage_event(const Plan& plan);

  std::vector<std::shared_ptr<profile::Session>> sessions;
  std::vector<perfdata::Event> events;  // of all
  sort::Keys keys;                      // with their tracepoints' fields
};

// Once it has been read.
bool has_samples(const profile::Session& session);

// A step between the builder and a view. It works on distinct values, not on samples.
using Pass = std::function<void(profile::Profile&, const Workers&)>;

// All that a command wants of a profile.
struct Plan {
  void add_key(const sort::Key& key);
  void add_attribute(const profile::Attribute& attribute);
  void add_metric(const profile::Metric& metric);

  // The options that leave out samples or frames.
  std::vector<std::string> filters() const;
  // Each branch of a sample then counts 1, in place of the sample.
  bool counts_branches() const;
  // Null unless the cost has an ordered stage.
  const profile::StageDefinition* stage() const { return cost != nullptr ? cost->stage : nullptr; }

  // What the user chose, in any command.
  profile::FilterOptions filter;
  bool hides_unresolved = false;
  std::string parent_pattern;
  bool excludes_other = false;            // keep only the samples that have a parent
  const profile::Metric* cost = nullptr;  // null for the period
  std::optional<profile::Skid> skid;      // by default Auto with data types, and None without
  bool inline_frames = true;              // wherever frames are needed
  size_t max_stack = SIZE_MAX;
  uint64_t time_quantum = 100'000'000;  // nanoseconds
  profile::Naming naming;
  profile::ProgressListener on_progress;

  // What the view needs.
  sort::Needs needs;
  std::vector<profile::Attribute> attributes;
  std::vector<const profile::Metric*> metrics;
  profile::LocationDetail locations = profile::LocationDetail::Address;  // a pass may ask for more
  bool frames = true;                                                    // Profile::frames, which keys need
  bool ends_stacks_at_samples = false;                     // see profile::end_stacks_at_samples()
  bool sums_samples = true;                                // if not, each is an entry
  profile::Symbolize symbolize = profile::Symbolize::All;  // the least that the view can do with
  std::vector<Pass> first_passes;  // of its own, which see the samples that later filters leave out
  std::vector<Pass> passes;        // of its own, which come last
};

}  // namespace perfsift::query
