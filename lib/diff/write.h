#pragma once

#include "base/output.h"
#include "base/row.h"
#include "diff/wording.h"

namespace perfsift::diff {

void write_text(const Comparison& comparison, const View& view, RowSink sink);
// GitHub's flavour, short enough for a comment on a pull request.
void write_markdown(const Comparison& comparison, const View& view, Output& output);
// docs/ci.md has the schema.
void write_json(const Comparison& comparison, const View& view, Output& output);
// The stacks if the rows are functions and all runs have stacks; else a level for each key.
void write_flame_graph(const Matching& matching, const Options& options, const View& view, Output& output);

}  // namespace perfsift::diff
