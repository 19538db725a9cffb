#pragma once

#include <span>
#include <string>
#include <vector>

#include "diff/keys.h"
#include "diff/run.h"

namespace perfsift::diff {

// A binary or a command that has different names in different runs.
struct Rename {
  std::vector<std::string> names;  // in the order of the runs
  bool is_notable = false;         // it has enough samples to be worth a note
};

// Among the values of `keys.owner`, which every run has.
std::vector<Rename> find_renames(std::span<const Run> runs, KeyPair keys);

}  // namespace perfsift::diff
