#pragma once

#include "diff/options.h"
#include "diff/run.h"
#include "diff/statistics.h"

namespace perfsift::diff {

// One event's rows, numbered alike in all runs.
struct MatchedEvent {
  // The row of all that the filters leave out.
  static constexpr uint32_t dropped = 0;

  struct OfRun {
    Sampling sampling;
    std::vector<Cost> self;  // by row
    std::vector<report::StackFrame> stacks;
    std::vector<uint32_t> row_of;            // for the rows of `stacks`
    std::optional<double> unresolved_share;  // of `unfiltered_cost`: see unresolved_share_of()
    double unfiltered_cost = 0;
  };

  std::string name;
  std::string measures;
  std::string unit;
  std::vector<Names> rows;
  std::vector<OfRun> runs;
};

struct Matching {
  std::vector<std::string> run_names;
  std::vector<size_t> run_indexes;  // among those given, of which repeats are left out
  size_t base_runs = 0;             // those come first
  bool has_stacks = false;
  std::array<bool, 2> is_cut_short = {};  // a run of the base, of the new side
  std::string lack_of_names;              // see Reconciled; only if rows are, or are chosen by, functions
  std::vector<MatchedEvent> events;
  std::vector<std::string> notes;     // on how to read the result
  std::vector<std::string> warnings;  // what is incomplete in the inputs
};

// The runs have stable names, and the first `base_runs` are the base. Throws Error if they cannot be
// compared, or one of them cannot answer.
Matching match(std::vector<Run> runs, size_t base_runs, const Options& options);

}  // namespace perfsift::diff
