#pragma once

#include "datatype/access.h"
#include "datatype/flow_graph.h"

namespace perfsift::datatype {

// Time on an instruction with a memory operand need not be time spent on memory. This gives Division or
// Branch where the code shows such another cause. `samples` has the samples that each instruction is blamed
// for.
std::optional<Verdict> other_cause_of_time(const FlowGraph& graph, size_t index,
                                           std::span<const uint64_t> samples);

}  // namespace perfsift::datatype
