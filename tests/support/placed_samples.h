#pragma once

#include "support/sandbox.h"

namespace perfsift::test {

// A timer stops a program after the instruction that it waited for.
struct SamplesAfter {
  std::string function;          // the start of its demangled name
  std::string instruction = {};  // a regular expression for objdump's text; empty for all
  int count = 1;                 // for each such instruction
};

// Writes a timer's recording of `program` without running it, so that no verdict depends on where a real
// timer happens to stop. Each of `places` must match.
void place_samples(const Sandbox& sandbox, const std::string& program,
                   const std::vector<SamplesAfter>& places, const std::string& recording = "perf.data");

}  // namespace perfsift::test
