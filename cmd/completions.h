#pragma once

#include <span>
#include <string>

#include "command.h"

namespace perfsift::cmd {

std::string bash_completions(std::span<const Manual> commands);
std::string zsh_completions(std::span<const Manual> commands);
std::string fish_completions(std::span<const Manual> commands);

}  // namespace perfsift::cmd
