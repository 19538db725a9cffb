#pragma once

#include <string>
#include <vector>

#include "report/stack_list.h"
#include "report/summary.h"
#include "waits/measures.h"

namespace perfsift::diff {

using profile::Cost;

// A row's value for each key.
using Names = std::vector<std::string>;

struct RunRow {
  Names names;
  Cost self;
};

struct RunEvent {
  // Every event was recorded.
  bool is_exact() const { return unit == "events" && sampled.period == sampled.samples; }
  // Its samples are stretches of time, of --wall or one of its kin.
  bool is_measured() const { return waits::find_measure(measures) != nullptr; }
  // Takes in one count of a report's coverage.
  void add_gap(std::string_view gap, uint64_t samples);

  std::string name;
  std::string measures;
  std::string unit;
  Cost sampled;
  std::vector<RunRow> rows;
  std::vector<report::StackFrame> stacks;
  uint64_t throttled_samples = 0;  // an estimate of how many `sampled` lacks
  // Those that lack a name or a caller which they should have. Older baselines do not say.
  std::optional<uint64_t> unresolved_samples;
  uint64_t stripped_samples = 0;   // those in or under code that was built without symbols
  bool lacks_call_chains = false;  // known only of a recording
};

// One execution of the workload, from its recording or from the baseline that was saved of it.
struct Run {
  std::optional<size_t> find_key(std::string_view key) const;
  // The kernel does not always say which event a lost sample was of, so all are taken to lose alike.
  double lost_per_kept() const;

  std::string name;  // for messages
  report::Provenance provenance;
  std::vector<std::string> keys;
  bool has_stacks = false;
  std::vector<RunEvent> events;
};

bool all_have_key(std::span<const Run> runs, std::string_view key);

// The report must be flat, have a table for each event, and hide no rows. It gives stacks if it has
// children costs.
Run run_of(const report::Report& report, std::string name);

// Whether the two have the same costs in so many rows that they must be of one execution, as a recording
// and its baseline are. They have stable names, and may have different keys.
bool are_one_execution(const Run& a, const Run& b);

// By row, the cost of the stacks that hold it, each once. `row_of` takes the rows of `stacks` to those of
// the result, which are below `rows`.
std::vector<Cost> children_costs(std::span<const report::StackFrame> stacks, std::span<const uint32_t> row_of,
                                 size_t rows);

}  // namespace perfsift::diff
