#pragma once

// The options of annotate that other commands have too, for the code that they show.

#include "annotate/options.h"
#include "annotate/source_files.h"
#include "command.h"

namespace perfsift::cmd {

Option syntax_option(isa::Syntax& syntax);
Option source_option(annotate::Options& options);
Option bytes_option(annotate::Options& options);
Option percent_type_option(annotate::Options& options);
Option prefix_option(annotate::SourceSearch& sources);
Option prefix_strip_option(annotate::SourceSearch& sources);

}  // namespace perfsift::cmd
