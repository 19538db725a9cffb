#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "allocation.h"
#include "base/output.h"
#include "base/suggest.h"
#include "base/text.h"
#include "command.h"
#include "manual.h"
#include "parser.h"
#include "perf_aliases.h"
#include "perf_commands.h"
#include "program.h"
#include "record.h"
#include "terminal.h"

namespace perfsift::cmd {
namespace {

int print(std::string_view text) {
  Output output;
  output.write(text);
  output.finish();
  return 0;
}

// For SIGBUS, which a read from a mapped file gets if that part of the file is gone.
void end_for_shrunken_file(int) {
  constexpr std::string_view message =
      "perfsift: an input file shrank, or its disk failed, while it was being read\n";
  [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, message.data(), message.size());
  std::_Exit(2);
}

// Otherwise the next file to be opened would take a closed stream's number, and its reads or writes. Each
// stand-in is open the wrong way, so that using it still fails.
void reserve_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

// What perf takes before a command, and the words from that command on.
struct CommandLine {
  explicit CommandLine(std::span<const std::string> all_words) {
    const auto noted = [this](const std::string& name, std::string value) {
      return Option{name, std::move(value), "", [this, name](const std::string&) { only_for_perf = name; }};
    };
    const Option options[] = {text("--buildid-dir", "DIR", "", build_id_cache),
                              accepted("--no-pager", "", ""),
                              noted("-p,--paginate", ""),
                              noted("--debug", "VARIABLES"),
                              noted("--debug-file", "FILE"),
                              noted("--debugfs-dir", "DIR"),
                              noted("--exec-path", "[DIR]")};
    words = parse_up_to_command(options, all_words);
  }

  std::vector<std::string> words;
  std::string build_id_cache;
  std::string only_for_perf;  // the name of a given option that only perf has
};

// Becomes perf for a command that perfsift does not have, such as record or stat. Otherwise it returns.
void pass_on_other_commands(const CommandLine& line, std::span<const std::string> all_words) {
  const std::string name = line.words.empty() ? "" : line.words[0];
  if (name == "record") {
    std::vector<std::string> words(all_words.begin(), all_words.end() - std::ssize(line.words));
    std::ranges::move(expand_record_options(line.words), std::back_inserter(words));
    become_perf(words, name);
  }
  if (is_command_of_perf(name)) become_perf(all_words, name);
}

int dispatch(std::span<const std::unique_ptr<Command>> commands, std::span<const std::string> all_words,
             bool is_named_perf) {
  CommandLine line(all_words);
  if (auto report = as_report(line.words)) line.words = *std::move(report);
  pass_on_other_commands(line, all_words);

  const std::string name = line.words.empty() ? "" : line.words[0];
  std::vector<std::string> names;
  for (const std::string_view known : split(commands_of_perf, ' ')) names.emplace_back(known);
  Manual manual;
  const auto command = std::ranges::find_if(commands, [&](const std::unique_ptr<Command>& candidate) {
    manual = candidate->manual();
    return names.emplace_back(manual.name) == name;
  });
  // Under perf's name it stands in for all of perf, whose help, version and newer commands are the real
  // one's.
  if (is_named_perf && (command == commands.end() || name == "help") && find_real_perf(all_words))
    become_perf(all_words, name);

  if (line.words.empty()) fail("no command given; see perfsift --help");
  if (name == "-h" || name == "--help") return print(help_text(program_manual()));
  if (name == "-v" || name == "--version" || name == "version")
    return print("perfsift version " PERFSIFT_VERSION "\n");
  if (command == commands.end()) fail_unknown("command", name, names);
  if (!line.only_for_perf.empty()) throw OnlyPerfHas("option", split(line.only_for_perf, ',').back());
  // As in perf, which hands it to its commands in this way.
  if (!line.build_id_cache.empty()) setenv("PERF_BUILDID_DIR", line.build_id_cache.c_str(), 1);
  // A closed pipe or a file size limit is then an error of write(), which Output handles. perf would inherit
  // SIG_IGN, but a handler ends at exec.
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, [](int) {});
  std::signal(SIGBUS, end_for_shrunken_file);
  return parse_arguments(manual, std::span(line.words).subspan(1)) ? (*command)->run()
                                                                   : print(help_text(manual));
}

int run_here_or_in_perf(std::span<const std::unique_ptr<Command>> commands, int argc, char** argv) {
  const std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  try {
    return dispatch(commands, words, argc > 0 && base_name(argv[0]) == "perf");
  } catch (const OnlyPerfHas& lack) {
    fall_back_on_perf(words, lack.what());
  }
}

int run_reporting_errors(std::span<const std::unique_ptr<Command>> commands, int argc, char** argv) {
  try {
    return run_here_or_in_perf(commands, argc, argv);
  } catch (const OutputClosed&) {
    return 0;
  } catch (const std::bad_alloc&) {
    say("out of memory");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return 2;
}

}  // namespace
}  // namespace perfsift::cmd

int main(int argc, char** argv) {
  perfsift::cmd::reserve_closed_streams();
  perfsift::cmd::tune_allocator();
  const auto commands = perfsift::cmd::make_commands();
  std::_Exit(perfsift::cmd::run_reporting_errors(commands, argc, argv));
}
