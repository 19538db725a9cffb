#pragma once

#include <string>

#include "command.h"

namespace perfsift::cmd {

// The program's own page, which lists the commands.
Manual program_manual();

std::string help_text(const Manual& manual);
std::string man_page(const Manual& manual);

}  // namespace perfsift::cmd
