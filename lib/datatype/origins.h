#pragma once

#include "datatype/flow_graph.h"

namespace perfsift::datatype {

// How an address is made from a function's arguments. Each mask has a bit for each argument. Which
// of the arguments is the pointer, and which are numbers, only a caller knows.
struct Origin {
  uint8_t added = 0;
  uint8_t subtracted = 0;
  uint8_t mixed = 0;      // on some paths only, or more than once
  bool is_exact = false;  // nothing but the arguments and `offset` went into it
  int64_t offset = 0;

  bool operator==(const Origin&) const = default;
};

// For each instruction, the origin of its access. This needs no debug information, so it works on assembly.
std::vector<Origin> find_origins(const FlowGraph& graph);

}  // namespace perfsift::datatype
