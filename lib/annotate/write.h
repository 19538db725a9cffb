#pragma once

// These functions format many listings at once, and write them in order as they are done.

#include "annotate/listing.h"
#include "annotate/options.h"
#include "annotate/source_listing.h"
#include "base/output.h"
#include "base/row.h"
#include "base/workers.h"

namespace perfsift::annotate {

// `append_row` turns a row into a line of text, on any thread.
void write_text(const Workspace& workspace, std::span<const Subject> subjects, const Options& options,
                const Workers& workers, FunctionRef<void(std::string&, const Row&)> append_row,
                Output& output);

void write_json(const Workspace& workspace, std::span<const Subject> subjects, const Options& options,
                const Workers& workers, Output& output);

// The same for --source-only.
void write_text(const Workspace& workspace, std::span<const SourceListing> listings, const Options& options,
                const Workers& workers, FunctionRef<void(std::string&, const Row&)> append_row,
                Output& output);

void write_json(const Workspace& workspace, std::span<const SourceListing> listings, const Options& options,
                const Workers& workers, Output& output);

}  // namespace perfsift::annotate
