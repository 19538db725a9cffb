#pragma once

// Made-up runs, whose true costs are known.

#include <map>

#include "diff/comparison.h"
#include "support/sandbox.h"

namespace perfsift::diff {

struct Spent {
  std::string binary;
  std::string function;
  uint64_t samples = 0;
};
using Spending = std::vector<Spent>;

constexpr uint64_t made_up_period = 100'000;

Run made_up_run(const Spending& spending, uint64_t lost = 0);
// Five runs that differ by a sample or two in each row.
std::vector<Run> steady_runs(const Spending& spending, uint64_t lost = 0);
// The text of a baseline with these rows.
std::string made_up_baseline(const Spending& spending);

// By dso and sym, with --fail-above 5%.
Options usual_options();
Options options_without_gate();
Comparison compare_runs(std::vector<Run> before, std::vector<Run> after,
                        const Options& options = usual_options());
// Of the first event, by "binary function".
std::map<std::string, RowChange> rows_by_name(const Comparison& comparison);
// "binary function verdict" for each row that surely changed.
std::vector<std::string> changes_of(const Comparison& comparison);

}  // namespace perfsift::diff
