#pragma once

#include "support/sandbox.h"

namespace perfsift::test {

// A sandbox with made-up recordings of the demo's program, which is under `root`. Their samples differ in
// every way that a key or an option can tell, and find_account has the name of a C++ template.
class Varied : public Sandbox {
 public:
  static constexpr uint64_t samples_per_event = 40;

  // Writes perf.data, and other.data with other samples.
  Varied();

  // With `hardware`, samples have branches and memory accesses.
  static std::string recording(unsigned seed, bool hardware);
};

}  // namespace perfsift::test
