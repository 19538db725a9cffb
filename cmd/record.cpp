#include "record.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "perf_commands.h"
#include "terminal.h"
#include "waits/record_options.h"

namespace perfsift::cmd {
namespace {

using Words = std::vector<std::string>;
using waits::Access;

// The options of perf record that need a value. The word after one is not the start of the recorded command.
constexpr std::string_view record_options_with_values =
    "-e --event -F --freq -c --count -m --mmap-pages -o --output -p --pid -t --tid -u --uid -C --cpu -G "
    "--cgroup -D --delay -k --clockid -r --realtime -j --branch-filter --call-graph --filter --max-size "
    "--control --synth --vmlinux --affinity --clang-opt --clang-path --mmap-flush --num-thread-synthesize "
    "--off-cpu-thresh --proc-map-timeout --switch-max-files --switch-output-event";

// The user's command line. `kept` has the words that go to perf as they are: all but --wall, --sharing and
// -F.
struct RecordLine {
  explicit RecordLine(std::span<const std::string> words) {
    const std::vector<std::string_view> with_values = split(record_options_with_values, ' ');
    size_t index = 1;
    for (; index < words.size() && words[index].starts_with('-') && words[index] != "--"; ++index) {
      const std::string& word = words[index];
      const size_t name_size = word.starts_with("--") ? std::min(word.find('='), word.size()) : 2;
      const std::string name = word.substr(0, name_size);
      const bool takes_next =
          word == name && std::ranges::count(with_values, name) > 0 && index + 1 < words.size();
      if (name == "-F" || name == "--freq") {
        has_frequency = true;
        options.frequency = takes_next
                                ? words[++index]
                                : word.substr(std::min(word.find_first_not_of('=', name_size), word.size()));
      } else if (word == "--wall") {
        has_wall = true;
      } else if (word == "--sharing") {
        has_sharing = true;
      } else {
        kept.push_back(word);
        if (takes_next) kept.push_back(words[++index]);
      }
      if (name == "-g" || name == "--call-graph") options.call_graph.clear();
      if (name == "-m" || name == "--mmap-pages") options.buffer_size.clear();
      has_event = has_event || name == "-e" || name == "--event";
      has_registers = has_registers || name == "--user-regs";
      has_count = has_count || name == "-c" || name == "--count";
    }
    kept.insert(kept.end(), words.begin() + static_cast<ptrdiff_t>(index), words.end());
  }

  bool has_wall = false;
  bool has_sharing = false;
  bool has_event = false;
  bool has_registers = false;
  bool has_frequency = false;
  bool has_count = false;
  waits::RecordOptions options;
  Words kept;
};

// What a user may record depends on capabilities, two sysctls, a limit, tracefs and security modules. Only
// trying it tells for sure.
bool can_record(const std::string& perf, const Words& options) {
  Words words = {"perf", "record", "-N", "-B", "--no-bpf-event", "-o", "/dev/null"};
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("true");
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  pid_t child = 0;
  const bool has_started =
      posix_spawn(&child, perf.c_str(), &actions, nullptr, arguments.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  return has_started && waitpid(child, &status, 0) == child && status == 0;
}

void fit_to_user(waits::RecordOptions& options, const std::string& perf) {
  // With :k, perf does not fall back on user space by itself.
  if (!can_record(perf, {"-e", "sched:sched_switch", "-e", "cpu-clock:k"}))
    options.access = can_record(perf, {"-e", "context-switches:k"}) ? Access::Kernel : Access::UserSpace;
  if (options.buffer_size.empty()) return;
  // Each CPU has a buffer, which stays in memory.
  constexpr long most_megabytes = 1024;
  const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
  for (const long megabytes : {32, 8, 2}) {
    options.buffer_size = fmt::format("{}M", megabytes);
    if (megabytes * cpus <= most_megabytes && can_record(perf, {"-e", "dummy:u", "-m", options.buffer_size}))
      return;
  }
  options.buffer_size.clear();
}

// "record", `options` and the user's other words. It also prints that line on standard error.
Words record_line(Words options, const RecordLine& line) {
  options.insert(options.begin(), "record");
  options.insert(options.end(), line.kept.begin(), line.kept.end());
  Words shown;
  std::ranges::transform(options, std::back_inserter(shown), quoted_for_shell);
  say(fmt::format("perf {}", fmt::join(shown, " ")));
  return options;
}

Words expand_wall_option(RecordLine& line, const std::string& perf) {
  if (line.has_count)
    fail("record --wall needs every switch, which -c would thin out; give the timer's rate with -F");
  if (parse_integer<uint32_t>(line.options.frequency).value_or(0) == 0)
    fail("record --wall: -F needs a number of samples a second, not '{}'", line.options.frequency);

  fit_to_user(line.options, perf);
  Words expanded = record_line(line.options.words(), line);
  if (line.options.access == Access::Kernel)
    say("you may not record tracepoints, so there will be no waker and no --critical-path; run as root for "
        "those");
  if (line.options.access == Access::UserSpace)
    say("you may not record the kernel, so waits will have no stacks; run as root, or lower "
        "kernel.perf_event_paranoid to 1");
  return expanded;
}

// A timer is on every machine, and any user may have one. -d is for the maps of shared memory.
Words expand_sharing_option(const RecordLine& line) {
  Words options;
  if (!line.has_event) options = {"-e", "cpu-clock:u"};
  if (line.has_frequency) options.insert(options.end(), {"-F", line.options.frequency});
  if (!line.has_registers) options.emplace_back("--user-regs");
  options.insert(options.end(), {"-d", "--sample-cpu"});
  return record_line(std::move(options), line);
}

}  // namespace

Manual record_manual() {
  return {.name = "record",
          .summary = "run perf record, with the options that an analysis needs",
          .arguments = "[--wall | --sharing] [OPTION]... COMMAND",
          .description =
              "Runs perf record, whose own options perfsift record --help lists. With one of the two below, "
              "it adds options for perf and prints the whole line on standard error.",
          .groups = {{"Options",
                      {accepted("--wall", "",
                                "Record what report --wall, --off-cpu, --critical-path and --timeline need, "
                                "as far as you are allowed to."),
                       accepted("--sharing", "", "Record what the command sharing needs.")}}},
          .examples = {{"Find out what a program waits for",
                        "perfsift record --wall ./app && perfsift report --wall"}}};
}

Words expand_record_options(std::span<const std::string> words) {
  RecordLine line(words);
  if (line.has_wall && line.has_sharing) fail("record --sharing does not go with --wall; record twice");
  const std::optional<std::string> perf =
      line.has_wall || line.has_sharing ? find_real_perf(words) : std::nullopt;
  if (!perf) return {words.begin(), words.end()};
  return line.has_wall ? expand_wall_option(line, *perf) : expand_sharing_option(line);
}

}  // namespace perfsift::cmd
