#pragma once

#include "datatype/flow_graph.h"
#include "datatype/statics.h"

namespace perfsift::datatype {

// Follows addresses through a function, from the variables that `function` describes.
// Gives a spot for each instruction; only the `wanted` ones are sure to be worked out.
std::vector<Spot> follow_addresses(const FlowGraph& graph, const typeinfo::Function& function,
                                   const std::vector<bool>& wanted, typeinfo::Source& source, Fields& fields,
                                   Statics& statics);

}  // namespace perfsift::datatype
