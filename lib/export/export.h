#pragma once

#include "base/output.h"
#include "export/stacks.h"
#include "profile/load.h"

namespace perfsift::exports {

enum class Format : uint8_t { Folded, FlameGraph, Pprof, Firefox };

// Adds to `load` what the format needs. Throws Error if `options` ask for what only a table can show.
void prepare_load(Format format, const report::Options& options, profile::LoadOptions& load);
Grain grain_of(Format format);
void write(Format format, const Stacks& stacks, const report::Options& options, Output& output);

}  // namespace perfsift::exports
