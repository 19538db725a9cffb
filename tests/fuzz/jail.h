#pragma once

#include <string>

namespace perfsift::fuzz {

// $PERFSIFT_FUZZ_JAIL, which scripts/fuzz fills with the binaries of the seed recordings.
const std::string& jail_folder();

// While one exists, the library can open nothing outside the jail. --symfs alone would not do: paths in an
// input can hold "..", and a build id makes the search go on outside.
struct Jailed {
  Jailed();
  ~Jailed();
};

}  // namespace perfsift::fuzz
