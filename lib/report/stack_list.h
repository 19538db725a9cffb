#pragma once

#include <vector>
#include "report/table.h"

namespace perfsift::report {

// A frame of the merged stacks. In a list, each is followed by its callees.
struct StackFrame {
  uint32_t depth = 0;
  uint32_t row = 0;  // counts the leaves of Table::rows()
  Cost cost;         // of the stacks that end here
};
// For a schema that lists stacks, and gives every frame a row.
std::vector<StackFrame> list_stacks(const Table& table);

}  // namespace perfsift::report
