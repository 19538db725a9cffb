#pragma once

#include "base/output.h"
#include "export/stacks.h"
#include "query/plan.h"

namespace perfsift::exports {

enum class Format : uint8_t { Folded, FlameGraph, Pprof, Firefox };

// Adds to `plan` what the format needs. Without `call_chains`, a stack is just its sample.
void add_needs(Format format, bool call_chains, query::Plan& plan);
Granularity granularity_of(Format format);
// With `count_samples`, folded stacks have those in place of their costs.
void write(Format format, const Stacks& stacks, bool count_samples, const Workers& workers, Output& output);

}  // namespace perfsift::exports
