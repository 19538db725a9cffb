#pragma once

#include "command.h"
#include "pager/command_line.h"

namespace perfsift::cmd {

// The same manual, whose options also add each use to `command`, less those that choose the pager. A
// positional argument counts as the option `positional`.
Manual noting_options(Manual manual, std::string_view positional, pager::CommandLine& command);

}  // namespace perfsift::cmd
