#pragma once

#include "command.h"

namespace perfsift::cmd {

// The commands that are passed on to perf, with blanks between.
constexpr std::string_view commands_of_perf =
    "archive bench buildid-cache buildid-list c2c check config daemon data evlist ftrace inject iostat "
    "kallsyms kmem kvm kwork list lock mem probe record sched stat test timechart top trace";

bool is_command_of_perf(std::string_view name);

std::vector<std::unique_ptr<Command>> make_commands();
// The program's own page, which lists them.
Manual program_manual();

}  // namespace perfsift::cmd
