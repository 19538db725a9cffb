#include "input.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace perfsift::cmd {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string usual_build_id_cache() {
  const std::string chosen = environment("PERF_BUILDID_DIR");
  return chosen.empty() ? environment("HOME") + "/.debug" : chosen;
}

}  // namespace

Option Input::path_option(bool merges) {
  return {"-i,--input", "FILE",
          std::string("The recording: a file, a folder from perf record --threads, or - for standard input. "
                      "The default is perf.data.") +
              (merges ? " Repeat it to sum up several." : ""),
          [this, merges](const std::string& path) {
            if (!merges && !paths_.empty()) fail("this command reads one recording, and -i names two");
            paths_.push_back(path);
          }};
}

OptionGroup Input::symbol_options() {
  return {
      "Reading and naming",
      {text("--symfs", "DIR", "Look for binaries and debug files under DIR as if it were the root.",
            search.symfs),
       text("-k,--vmlinux", "FILE", "The kernel's image.", search.vmlinux),
       text("--kallsyms", "FILE", "A copy of the recorded machine's /proc/kallsyms.", search.kallsyms),
       text("--buildid-dir", "DIR", "perf's cache of binaries. The default is ~/.debug.",
            search.build_id_cache),
       flag("-f,--force", "Use JIT maps that another user owns.", search.force),
       toggle("--demangle", "Demangle C++ and Rust names, as is the default.", naming.demangle),
       accepted("-m,--modules,--demangle-kernel", "",
                "Read modules and demangle the kernel's names, as is always done."),
       flag("--strict", "Make it an error if the results are incomplete: see the summary on standard error.",
            strict_),
       number("-j,--jobs", "Threads to use. The default is one for each CPU, up to 16.", jobs_, 1U, 256U)}};
}

OptionGroup Input::filter_options() {
  return {"Filters",
          {text("-c,--comms", "LIST",
                "Only these command names. In any list, file://PATH stands for the lines of a file.",
                filter.comms),
           text("-d,--dsos", "LIST", "Only samples in these binaries, by name or path.", filter.dsos),
           text("--pid", "LIST", "Only these processes.", filter.pids),
           text("--tid", "LIST", "Only these threads.", filter.tids),
           text("-C,--cpu", "LIST", "Only these CPUs, such as 0,2-3.", filter.cpus),
           text("--time", "RANGES",
                "Only START,STOP in seconds, where either may be left out and blanks part several ranges. Or "
                "shares "
                "of the recording: 10%/2 is its second tenth, and 0%-10%,90%-100% its two ends.",
                filter.times)}};
}

Option Input::skid_option() {
  using profile::Skid;
  return choice<std::optional<Skid>>(
      "--skid", "MODE",
      "Which instruction has a sample's cost. none: the sampled one. previous: the one that ran before it. "
      "auto: previous for timers and other imprecise events. The default is auto for data types, else none.",
      skid, {{"auto", Skid::Auto}, {"none", Skid::None}, {"previous", Skid::Previous}});
}

std::vector<std::string> Input::paths() const {
  if (!paths_.empty()) return paths_;
  // CI runners often leave an idle pipe on standard input, so the usual file comes first.
  struct stat status {};
  const bool is_piped = fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
  return {is_piped && access("perf.data", F_OK) != 0 ? "-" : "perf.data"};
}

std::shared_ptr<profile::Session> Input::open(const std::string& path) {
  symbols::SearchOptions options = search;
  if (options.build_id_cache.empty()) options.build_id_cache = usual_build_id_cache();
  options.on_download = [this](const symbols::DownloadProgress& download) {
    progress.show(fmt::format("Fetching from debuginfod, {} of {} MB: {}", download.received >> 20,
                              download.total >> 20, download.name));
  };
  return std::make_shared<profile::Session>(path, std::move(options));
}

std::vector<std::shared_ptr<profile::Session>> Input::open_all() {
  std::vector<std::shared_ptr<profile::Session>> sessions;
  for (const std::string& path : paths()) sessions.push_back(open(path));
  return sessions;
}

profile::LoadOptions Input::load_options(const profile::Dimensions& dimensions) {
  return {.dimensions = dimensions,
          .filter = filter,
          .skid = skid,
          .on_progress = [this](std::optional<double> share) {
            if (share >= 1.0) {
              progress.show("Looking up symbols and debug information...");
            } else {
              progress.show(share ? fmt::format("Reading: {:.0f}%", 100 * *share) : "Reading...");
            }
          }};
}

void Input::finish(Output& output, const std::vector<std::string>& gaps) {
  progress.clear();
  output.flush();
  for (const std::string& gap : gaps) say(gap);
  if (strict_ && !gaps.empty()) fail("--strict: the results are incomplete");
  output.finish();
}

Option Destination::path_option() {
  return text("-o,--output", "FILE", "Write to FILE, which appears whole or not at all.", path_);
}

Option Destination::colour_option() {
  Option option = choice<std::optional<bool>>(
      "--color,--stdio-color", "[WHEN]",
      "always, never, or auto (the default): on a terminal, unless NO_COLOR is set.", colour_,
      {{"always", true}, {"never", false}, {"auto", std::nullopt}});
  option.set = [set = option.set](const std::string& typed) { set(typed.empty() ? "always" : typed); };
  return option;
}

Option Destination::short_names_option() {
  return toggle("--short-names",
                "Fold template arguments and parameter lists. It is the default for text on a terminal.",
                short_names_);
}

Option Destination::pager_option() {
  return flag("--tui",
              "Browse the text in a pager, where h lists the keys. Without a terminal it is printed.",
              pager_);
}

Option Destination::no_pager_option(std::string names) {
  return flag(std::move(names), "Print text, as is the default.", pager_, false);
}

bool Destination::wants_pager(const Output& output, bool is_text) const {
  if (pager_ && !is_text) fail("--tui shows text, and takes no other --format");
  return pager_ && output.is_terminal();
}

std::unique_ptr<Output> Destination::open(const std::vector<std::string>& inputs) const {
  std::error_code ignored;
  for (const std::string& input : inputs)
    if (std::filesystem::equivalent(input, path_, ignored))
      fail("{}: the output would replace an input", path_);
  return std::make_unique<Output>(path_);
}

bool Destination::in_colour(const Output& output) const {
  return colour_.value_or(output.is_terminal() && environment("NO_COLOR").empty() &&
                          environment("TERM") != "dumb");
}

}  // namespace perfsift::cmd
