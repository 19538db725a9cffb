#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "support/sandbox.h"

namespace perfsift::test {

using Periods = std::map<std::string, uint64_t>;

class Exported : public Sandbox {
 public:
  static constexpr const char* s390x = " -i $FIXTURES/s390x/fp.data --symfs $FIXTURES/s390x/symfs ";

  // Builds spin.c as `spin`, and records it.
  void record_spin(const std::string& record_options, const std::string& compile_options = "") const;
  // The same, with main, mid and hot renamed to names that mean something in some format.
  void record_odd_names() const;
  static constexpr const char* odd_main = "</script><script>alert(1)</script><!--";
  static constexpr const char* odd_mid = "=1+1";
  static constexpr const char* odd_hot = "a;b \"c\"\x1b 12";

  // The lines of `report --format folded ARGUMENTS`, by stack.
  Periods folded(const std::string& arguments = "") const;
  // The sums of `report ARGUMENTS`' own costs by the first key.
  Periods reported(const std::string& arguments) const;
};

uint64_t sum_of(const Periods& periods);
// The stack, or name, with the most.
std::string costliest(const Periods& periods);

}  // namespace perfsift::test
