#pragma once

#include "command.h"

namespace perfsift::cmd {

std::vector<std::unique_ptr<Command>> make_commands();
// The program's own page, which lists them.
Manual program_manual();

}  // namespace perfsift::cmd
