#include "program.h"

namespace perfsift::cmd {

bool is_command_of_perf(std::string_view name) { return lists_word(commands_of_perf, name); }

std::vector<std::unique_ptr<Command>> make_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_report());
  commands.push_back(make_script());
  commands.push_back(make_annotate());
  commands.push_back(make_diff());
  commands.push_back(make_sharing());
  commands.push_back(make_pack());
  commands.push_back(make_help());
  return commands;
}

Manual program_manual() {
  std::vector<std::pair<std::string, std::string>> commands;
  for (const std::unique_ptr<Command>& command : make_commands()) {
    const Manual manual = command->manual();
    commands.emplace_back(manual.name, manual.summary);
  }
  return {
      .summary = "read Linux perf recordings, quickly and exactly",
      .arguments = "[--buildid-dir DIR] COMMAND [OPTION]...",
      .description =
          "perfsift reads the perf.data files that perf record writes, and takes the options that perf's own "
          "commands take. Any command of perf's that it does not have, such as record or stat, is passed on "
          "to the perf on the PATH, and so is a command line with an option that only perf has. mem report, "
          "script report flamegraph and script report gecko are forms of report. So a link named perf that "
          "leads to perfsift can stand in for perf, if the real one is later on the PATH. record takes two "
          "options more. --wall adds the events that report --wall and its kin need, as far as you are "
          "allowed to record them, and --sharing adds what the command sharing needs.\n\n"
          "Results go to standard output, and warnings to standard error.",
      .topics =
          {{"Commands", "", commands},
           {"Environment",
            "",
            {{"DEBUGINFOD_URLS",
              "Servers to fetch missing binaries and debug files from. Nothing is fetched without it."},
             {"NO_COLOR", "If not empty, no colours unless --color asks for them."},
             {"PERF_BUILDID_DIR", "perf's cache of binaries, if not ~/.debug."}}},
           {"Exit status",
            "0 on success, 1 when --fail-above finds a regression or a contended line, 2 on any error."}},
      .examples = {
          {"Record a program and see where its time went", "perfsift record -g ./app && perfsift report"},
          {"See what a build waits for",
           "perfsift record --wall make -j8 && perfsift report --critical-path"},
          {"See a command's options", "perfsift report --help"},
          {"Print the version", "perfsift --version"}}};
}

}  // namespace perfsift::cmd
