#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "allocation.h"
#include "base/environment.h"
#include "base/output.h"
#include "base/suggest.h"
#include "command.h"
#include "manual.h"
#include "parser.h"
#include "program.h"
#include "terminal.h"

namespace perfsift::cmd {
namespace {

int print(std::string_view text) {
  Output output;
  output.write(text);
  output.finish();
  return 0;
}

// The kernel's answer to a read from a mapped file that has lost that part.
void end_for_shrunken_file(int) {
  constexpr std::string_view message =
      "perfsift: an input file shrank, or its disk failed, while it was being read\n";
  [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, message.data(), message.size());
  std::_Exit(2);
}

[[noreturn]] void become_perf(char** arguments) {
  // If `perf` on the PATH is a link to this program, it would call itself for ever.
  constexpr const char* guard = "PERFSIFT_PASSED_ON_BY";
  const std::string pid = std::to_string(getpid());
  if (environment(guard) == pid)
    fail("{} is a command of perf's, but the perf on the PATH is perfsift itself", arguments[1]);
  setenv(guard, pid.c_str(), 1);
  std::string name = "perf";
  arguments[0] = name.data();
  execvp(name.c_str(), arguments);
  fail_with_errno(fmt::format("{} is a command of perf's, and perf cannot be run", arguments[1]));
}

int dispatch(std::span<const std::unique_ptr<Command>> commands, int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.empty()) fail("no command given; see perfsift --help");
  const std::string& name = words[0];
  if (name == "-h" || name == "--help") return print(help_text(program_manual()));
  if (name == "-v" || name == "--version" || name == "version")
    return print("perfsift version " PERFSIFT_VERSION "\n");

  std::vector<std::string> names;
  for (const std::string_view known : split(commands_of_perf, ' '))
    if (names.emplace_back(known) == name) become_perf(argv);
  // A closed pipe or a file size limit is then an error of write(), which Output handles.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, end_for_shrunken_file);
  for (const std::unique_ptr<Command>& command : commands) {
    const Manual manual = command->manual();
    if (names.emplace_back(manual.name) != name) continue;
    return parse_arguments(manual, std::span(words).subspan(1)) ? command->run() : print(help_text(manual));
  }
  fail_unknown("command", name, names);
}

int run_reporting_errors(std::span<const std::unique_ptr<Command>> commands, int argc, char** argv) {
  try {
    return dispatch(commands, argc, argv);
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
  perfsift::cmd::tune_allocator();
  const auto commands = perfsift::cmd::make_commands();
  std::_Exit(perfsift::cmd::run_reporting_errors(commands, argc, argv));
}
