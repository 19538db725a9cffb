#pragma once

#include "annotate/cost_index.h"
#include "profile/code_filter.h"

namespace perfsift::annotate {

// What the user asked to see.
struct Request {
  std::string symbol;  // a name or an address; empty for all
  profile::CodeFilter binaries;
  double percent_limit = 0;
  // The result must not depend on where samples happened to fall: it is sorted by name, and without a symbol
  // or a limit it has every function of the chosen binaries, or else of the sampled programs.
  bool stable = false;
};

struct Selection {
  std::vector<Subject> subjects;  // all with their code at hand
  std::vector<std::string> warnings;
};

// Whether the request names something that has a cost.
bool has_cost(const CostIndex& costs, const Request& request);

// A symbol is sought among what has a cost, then among all functions of the profile's binaries. Throws Error
// if nothing matches, or the code of all that do is missing.
Selection select(const CostIndex& costs, const Request& request);

// From one binary, without a recording. Throws Error likewise.
Selection select(const symbols::Binary& binary, const Request& request);

// Why a binary without code has none, and what would help.
std::string describe_missing_code(const symbols::Binary& binary);

}  // namespace perfsift::annotate
