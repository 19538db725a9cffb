#pragma once

#include "pager/annotator.h"

namespace perfsift::pager {

// The command that annotates the annotator's samples in its present units, less the choice of what to list.
// `needs_all_code` if samples outside the listed function count. Throws Error if a report chose the samples
// in a way that annotate cannot.
CommandLine listing_command(Annotator& annotator, bool needs_all_code);

// Adds the options that make annotate list `function`.
void name_function(CommandLine& command, const profile::FunctionUse& function);

}  // namespace perfsift::pager
