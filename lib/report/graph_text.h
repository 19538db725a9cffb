#pragma once

#include "base/row.h"
#include "report/report.h"

namespace perfsift::report {

// `node` is the frame that the line names, or null.
using GraphLineSink = FunctionRef<void(const Row& line, const GraphNode* node)>;

// The lines under a row of `table`, in the schema's mode. `verbose` adds each frame's binary, and an arrow
// if it can be annotated.
void write_graph(const Report& report, const Table& table, const Graph& graph, bool verbose,
                 GraphLineSink sink);

}  // namespace perfsift::report
