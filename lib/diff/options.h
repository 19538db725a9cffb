#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profile/filter_options.h"
#include "sort/key.h"

namespace perfsift::diff {

// A comparison as the user asked for it.
struct Options {
  bool has_parent_key() const;

  std::vector<const sort::Key*> keys;
  bool children = false;
  bool shares = false;

  // Its events, comms, dsos and symbols apply to matched rows, so that they mean the same for a baseline.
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

// The filters that apply to rows, each with the key whose values it lists.
struct FilterList {
  std::string_view key;
  sort::Kind kind;
  std::string profile::FilterOptions::*typed;
};
inline constexpr FilterList filter_lists[] = {
    {"comm", sort::Kind::Command, &profile::FilterOptions::comms},
    {"dso", sort::Kind::Binary, &profile::FilterOptions::dsos},
    {"sym", sort::Kind::Function, &profile::FilterOptions::symbols}};

// The user's keys, and those that the filters need.
std::vector<std::string> needed_keys(const Options& options);
// The keys to read a recording with: those, and the ones that help to match.
std::vector<std::string> keys_to_read(const Options& options);

}  // namespace perfsift::diff
