#pragma once

// Gives the same names to the same code in different runs, where no name alone says that it is the same.

#include <map>

#include "diff/run.h"

namespace perfsift::diff {

struct Reconciled {
  // By key, the binaries and commands that took a later run's name.
  std::map<std::string, std::map<std::string, std::string>> new_names;
  std::vector<std::string> notes;
  // "the new side lacks names for libz.so", if that hides functions which have a notable part of a run.
  std::string lack_of_names;
};

// Finds binaries and commands that were renamed, and takes the names off functions of a binary that the
// other side has stripped. The runs have stable names, and the first `base_runs` are the base. It looks
// at no other keys than `keys`, so that the further keys of a baseline make no difference.
Reconciled reconcile(std::span<Run> runs, size_t base_runs, std::span<const std::string> keys);

// Gives the base's function `old_name` the name that `new_name` has on the new side, and returns a note that
// says so. Both are as the user typed them, and the runs have the key sym.
std::string follow_rename(std::span<Run> runs, size_t base_runs, std::string_view old_name,
                          std::string_view new_name);

}  // namespace perfsift::diff
