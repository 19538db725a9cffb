#pragma once

#include "datatype/costs.h"

namespace perfsift::datatype {

// How many samples have a type, and why the others have none.
class Statistics {
 public:
  struct Reason {
    Verdict verdict;
    uint64_t samples;
  };

  explicit Statistics(const TypeCosts& costs);

  uint64_t all = 0;
  uint64_t typed = 0;
  uint64_t on_data = 0;         // see may_wait_for_data()
  uint64_t typable = 0;         // see could_be_typed()
  std::vector<Reason> reasons;  // the most frequent first

  std::vector<std::string> lines() const;
};

}  // namespace perfsift::datatype
