#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profile/filter.h"
#include "sort/key.h"

namespace perfsift::diff {

// A comparison as the user asked for it.
struct Options {
  std::vector<const sort::Key*> keys;
  bool children = false;
  bool shares = false;
  std::string event;  // empty for all
  // Its comms, dsos and symbols apply to matched rows, so that they mean the same for a baseline.
  profile::FilterOptions filter;
  // The base's name for the one function of filter.symbols, if it was renamed.
  std::string old_symbol;
  bool allows_no_rows = false;
  // Those of report::Provenance that the user chose, and that a baseline must then have.
  std::map<std::string, std::string> settings;

  // In percent.
  double confidence = 95;
  double min_effect = 3;
  std::optional<double> fail_above;
};

}  // namespace perfsift::diff
