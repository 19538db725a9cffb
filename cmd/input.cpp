#include "input.h"
#include "base/environment.h"

#include <sys/stat.h>
#include <unistd.h>

namespace perfsift::cmd {
namespace {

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
                "shares of the recording: 10%/2 is its second tenth, and 0%-10%,90%-100% its two ends.",
                filter.times)}};
}

Option Input::symbols_option() {
  return text("-S,--symbols", "LIST", "Only samples in these functions.", filter.symbols);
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
    progress.show(fmt::format("Fetching from debuginfod, {:.1f} of {:.1f} MB: {}",
                              static_cast<double>(download.received) / 1e6,
                              static_cast<double>(download.total) / 1e6, download.name));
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

}  // namespace perfsift::cmd
