#pragma once

#include "annotate/options.h"
#include "annotate/source_listing.h"
#include "base/row.h"

namespace perfsift::annotate {

// What a row stands for, for those who navigate the rows.
struct SourceRowInfo {
  bool is_heading = false;
  const SourceListing::Line* line = nullptr;  // null unless it has a cost
  double percent = 0;                         // of the listing, in the line's largest column
};
using SourceSink = FunctionRef<void(const Row&, const SourceRowInfo&)>;

// The rows of annotate --source-only.
void render_source(const Workspace& workspace, const SourceListing& listing, const Options& options,
                   SourceSink sink);

}  // namespace perfsift::annotate
