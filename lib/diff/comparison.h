#pragma once

#include "diff/matching.h"

namespace perfsift::diff {

enum class Presence : uint8_t { Both, New, Vanished };

struct RowChange {
  Names names;
  Estimate estimate;
  Verdict verdict = Verdict::Inconclusive;
  Presence presence = Presence::Both;
  double share = 0;            // of the total, in percent, on the side where it is larger
  bool fails = false;          // --fail-above
  bool is_excused = false;     // it would fail, but its cost may only have moved
  std::vector<double> values;  // by run

  bool has_changed() const { return verdict == Verdict::Slower || verdict == Verdict::Faster; }
};

struct EventChange {
  bool fails() const;

  std::string name;
  std::string unit;  // of the total, and of the rows unless they are shares
  RowChange total;
  // Slower ones first, then faster ones, by the size of the change; then the rest by their cost.
  std::vector<RowChange> rows;
  // How much more of the total is in samples without their names or callers on the new side, from 0 to 1.
  double newly_unresolved = 0;
  bool only_seems_faster = false;  // those samples may be all that the filtered total has lost
  bool may_fail_unseen = false;    // see would_fail_if_whole()
};

struct Comparison {
  bool fails() const;
  size_t new_runs() const { return run_names.size() - base_runs; }

  Options options;
  std::vector<std::string> run_names;
  size_t base_runs = 0;
  std::vector<EventChange> events;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

// Throws Error if --fail-above would pass, but might have failed without the gaps in the runs.
Comparison compare(const Matching& matching, const Options& options);

}  // namespace perfsift::diff
