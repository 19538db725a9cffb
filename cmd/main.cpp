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
#include "perf_commands.h"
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

// Otherwise the next file to be opened would take a closed stream's number, and its reads or writes. Each
// stand-in is open the wrong way, so that using it still fails.
void reserve_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

// The options that perf takes before a command.
struct LeadingOptions {
  explicit LeadingOptions(std::span<const std::string> words) {
    while (count < words.size()) {
      const std::string& word = words[count];
      const std::string name = word.substr(0, word.find('='));
      const bool has_value =
          name == "--buildid-dir" || name == "--debug" || name == "--debug-file" || name == "--debugfs-dir";
      if (!has_value && word != "--no-pager" && word != "--paginate" && word != "-p" &&
          !word.starts_with("--exec-path="))
        return;
      if (has_value && name == word && ++count == words.size()) fail("{} needs a value", name);
      if (name == "--buildid-dir") {
        build_id_cache = name == word ? words[count] : word.substr(name.size() + 1);
      } else if (name != "--no-pager") {
        only_for_perf = name;
      }
      ++count;
    }
  }

  size_t count = 0;  // of their words
  std::string build_id_cache;
  std::string only_for_perf;
};

int dispatch(std::span<const std::unique_ptr<Command>> commands, int argc, char** argv) {
  const std::vector<std::string> all_words(argv + std::min(argc, 1), argv + argc);
  const LeadingOptions leading(all_words);
  const std::span<const std::string> words = std::span(all_words).subspan(leading.count);
  if (words.empty()) fail("no command given; see perfsift --help");
  const std::string& name = words[0];
  if (name == "-h" || name == "--help") return print(help_text(program_manual()));

  std::vector<std::string> names;
  for (const std::string_view known : split(commands_of_perf, ' '))
    if (names.emplace_back(known) == name) become_perf(all_words, name);
  // Under perf's name it stands in for all of perf, whose version and newer commands are the real one's.
  const auto is_named = [&](const std::unique_ptr<Command>& command) {
    return command->manual().name == name;
  };
  if (base_name(argv[0]) == "perf" && std::ranges::none_of(commands, is_named) && find_real_perf(all_words))
    become_perf(all_words, name);

  if (name == "-v" || name == "--version" || name == "version")
    return print("perfsift version " PERFSIFT_VERSION "\n");
  if (!leading.only_for_perf.empty())
    fail("{} is an option of perf's that {} does not take", leading.only_for_perf, name);
  // As in perf, which hands it to its commands in this way.
  if (!leading.build_id_cache.empty()) setenv("PERF_BUILDID_DIR", leading.build_id_cache.c_str(), 1);
  // A closed pipe or a file size limit is then an error of write(), which Output handles.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, end_for_shrunken_file);
  for (const std::unique_ptr<Command>& command : commands) {
    const Manual manual = command->manual();
    if (names.emplace_back(manual.name) != name) continue;
    return parse_arguments(manual, words.subspan(1)) ? command->run() : print(help_text(manual));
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
  perfsift::cmd::reserve_closed_streams();
  perfsift::cmd::tune_allocator();
  const auto commands = perfsift::cmd::make_commands();
  std::_Exit(perfsift::cmd::run_reporting_errors(commands, argc, argv));
}
