#pragma once

#include <string>

#include "command.h"

namespace perfsift::cmd {

std::string help_text(const Manual& manual);
std::string man_page(const Manual& manual);

}  // namespace perfsift::cmd
