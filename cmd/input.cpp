#include "input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "sort/condition.h"

namespace perfsift::cmd {
namespace {

// CI runners often leave an idle pipe on standard input, and a shell loop may be reading its list from there.
// So this waits no longer than perf takes to start, and takes nothing out of the pipe.
bool is_recording_piped_in() {
  constexpr int milliseconds = 300;
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (poll(&input, 1, milliseconds) != 1) return false;
  const std::string magic = FileDescriptor(dup(STDIN_FILENO), "standard input").peek(8);
  return magic == "PERFILE2" || magic == "2ELIFREP";
}

std::string default_recording() {
  struct stat status {};
  if (fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode)) return "perf.data";
  return access("perf.data", F_OK) != 0 || is_recording_piped_in() ? "-" : "perf.data";
}

std::string usual_build_id_cache() {
  const std::string chosen = environment("PERF_BUILDID_DIR");
  return chosen.empty() ? environment("HOME") + "/.debug" : chosen;
}

}  // namespace

void refuse_if_recording(const std::string& typed) {
  if (typed.find(".data") != std::string::npos && is_regular_file(typed))
    fail("{}: name a recording with -i", typed);
}

Input::Input() {
  plan.on_progress = [this](std::optional<double> share) {
    if (share >= 1.0) {
      progress.show("Looking up symbols and debug information...");
    } else {
      progress.show(share ? fmt::format("Reading: {:.0f}%", 100 * *share) : "Reading...");
    }
  };
}

Option Input::path_option(bool merges) {
  return given.on(
      Aspect::Recording,
      {"-i,--input", "FILE",
       std::string(
           "The recording: a file, a pack, a folder from perf record --threads, or - for standard input. "
           "The default is perf.data.") +
           (merges ? " Repeat it to sum up several." : ""),
       [this, merges](const std::string& path) {
         if (!merges && !paths_.empty()) fail("this command reads one recording, and -i names two");
         paths_.push_back(path);
       }});
}

OptionGroup Input::file_options() {
  return {
      "Reading",
      {text("--symfs", "DIR", "Look for binaries and debug files under DIR as if it were the root.",
            search.symfs),
       given.on(Aspect::Recording,
                text("-k,--vmlinux", "FILE", "The kernel's boot image (vmlinuz), or its vmlinux.",
                     search.vmlinux)),
       given.on(Aspect::Recording, text("--kallsyms", "FILE",
                                        "A copy of the recorded machine's /proc/kallsyms.", search.kallsyms)),
       given.on(Aspect::Recording,
                text("--buildid-dir", "DIR", "perf's cache of binaries. The default is ~/.debug.",
                     search.build_id_cache)),
       flag("-f,--force", "Use JIT maps that another user owns.", search.force),
       flag("--strict", "Make it an error if the results are incomplete: see the summary on standard error.",
            strict_),
       number("-j,--jobs", "Threads to use. The default is one for each CPU, up to 16.", jobs_, 1U, 256U)}};
}

OptionGroup Input::symbol_options() {
  OptionGroup group = file_options();
  group.title = "Reading and naming";
  group.options.push_back(
      given.on(Aspect::Names,
               toggle("--demangle", "Demangle C++ and Rust names, as is the default.", plan.naming.demangle),
               GivenOptions::always));
  group.options.push_back(accepted("--no-itrace", "", "Leave hardware traces undecoded, as is always done."));
  group.options.push_back(accepted("-m,--modules,--demangle-kernel", "",
                                   "Read modules and demangle the kernel's names, as is always done."));
  return group;
}

OptionGroup Input::filter_options() {
  // The terms of cpu/event=1,umask=2/ have commas too.
  const auto add_events = [this](const std::string& list) {
    bool is_in_terms = false;
    plan.filter.events.emplace_back();
    for (const char letter : list) {
      is_in_terms = is_in_terms != (letter == '/');
      if (letter == ',' && !is_in_terms) {
        plan.filter.events.emplace_back();
      } else {
        plan.filter.events.back() += letter;
      }
    }
  };
  const auto selecting = [this](Option option) { return given.on(Aspect::Selection, std::move(option)); };
  const auto sampling = [this](Option option) { return given.on(Aspect::Samples, std::move(option)); };
  return {
      "Filters",
      {selecting(text("-c,--comms", "LIST",
                      "Only these command names. In any list, file://PATH stands for the lines of a file.",
                      plan.filter.comms)),
       selecting(
           text("-d,--dsos", "LIST", "Only samples in these binaries, by name or path.", plan.filter.dsos)),
       sampling(text("--pid", "LIST", "Only these processes.", plan.filter.pids)),
       sampling(text("--tid", "LIST", "Only these threads.", plan.filter.tids)),
       sampling(text("-C,--cpu", "LIST", "Only these CPUs, such as 0,2-3.", plan.filter.cpus)),
       sampling(text("--time", "RANGES",
                     "Only START,STOP in seconds, where +3.7 counts from the start, either may be left out "
                     "and blanks part several ranges. Or shares of the recording: 10%/2 is its second tenth, "
                     "and 0%-10%,90%-100% its two ends.",
                     plan.filter.times)),
       selecting(
           {"-e,--event", "NAME", "Only this event. Repeat it, or use commas, for several.", add_events}),
       sampling({"--where", "CONDITION",
                 "Only the samples for which KEY=VALUE, KEY!=VALUE, KEY~REGEX or KEY!~REGEX holds, with any "
                 "sort key of report. Repeat it for several, which must all hold.",
                 [this](const std::string& typed) { plan.filter.conditions.push_back(typed); }})}};
}

OptionGroup Input::stack_options() {
  const auto pattern = [](const std::string& name, std::string help, std::string& target) {
    return Option{name, "REGEX", std::move(help), [name, &target](const std::string& typed) {
                    if (typed.empty()) fail("{} needs a regular expression", name);
                    if (!target.empty()) fail("give {} once; A|B matches either", name);
                    target = typed;
                  }};
  };
  profile::FilterOptions& filter = plan.filter;
  return given.on(
      Aspect::Samples,
      OptionGroup{
          "Stack filters",
          {pattern("--focus", "Only the samples with a frame whose function, source path or binary matches.",
                   filter.focus),
           pattern("--ignore", "Leave out the samples with such a frame.", filter.ignore),
           pattern("--hide", "Leave out such frames. Their cost goes to the nearest caller that is left.",
                   filter.hide),
           pattern("--show", "Leave out all other frames.", filter.show),
           pattern("--prune-from",
                   "Leave out all that the innermost such function calls, and give it that cost.",
                   filter.prune_from)}});
}

Option Input::metric_option() {
  std::vector<std::pair<std::string, const profile::Metric*>> choices = {{"period", nullptr}};
  for (const profile::Metric& metric : profile::metrics()) choices.emplace_back(metric.name, &metric);
  Option option =
      choice("--metric", "NAME",
             "What a sample costs: period (the default), or a metric of report's -F, such as loads.",
             plan.cost, choices);
  option.set = [this, set = std::move(option.set)](const std::string& typed) {
    if (plan.stage() != nullptr) fail("--metric does not go with --{}", plan.cost->name);
    set(typed);
  };
  return given.on(Aspect::Samples, std::move(option));
}

Option Input::symbols_option() {
  return given.on(Aspect::Selection,
                  text("-S,--symbols", "LIST", "Only samples in these functions.", plan.filter.symbols));
}

Option Input::skid_option() {
  using profile::Skid;
  return given.on(Aspect::Selection,
                  choice<std::optional<Skid>>(
                      "--skid", "MODE",
                      "Which instruction has a sample's cost. none: the sampled one. previous: the one that "
                      "ran before it. auto: previous for timers and other imprecise events. The default is "
                      "auto for data types, else none.",
                      plan.skid, {{"auto", Skid::Auto}, {"none", Skid::None}, {"previous", Skid::Previous}}));
}

bool Input::has_condition_on(std::string_view key) const {
  return std::ranges::any_of(plan.filter.conditions, [&](std::string_view typed) {
    return sort::Condition::key_name_in(typed) == key;
  });
}

const std::vector<std::string>& Input::paths() {
  if (paths_.empty()) paths_.push_back(default_recording());
  return paths_;
}

symbols::SearchOptions Input::search_options() {
  symbols::SearchOptions options = search;
  options.workers = workers();
  if (options.build_id_cache.empty()) options.build_id_cache = usual_build_id_cache();
  options.on_download = [this](const symbols::DownloadProgress& download) {
    progress.show(fmt::format("Fetching from debuginfod, {:.1f} of {:.1f} MB: {}",
                              static_cast<double>(download.received) / 1e6,
                              static_cast<double>(download.total) / 1e6, download.name));
  };
  return options;
}

std::shared_ptr<profile::Session> Input::open(const std::string& path) {
  return std::make_shared<profile::Session>(path, search_options());
}

void Input::refuse_search_options(const std::string& pack) const {
  // --buildid-dir is left alone, since it may stand before the command in an alias.
  for (const auto& [name, value] : {std::pair{"--symfs", &search.symfs},
                                    {"--vmlinux", &search.vmlinux},
                                    {"--kallsyms", &search.kallsyms}})
    if (!value->empty())
      fail("{}: a pack brings its own files, so give {} to perfsift pack instead", pack, name);
}

std::vector<std::shared_ptr<profile::Session>> Input::open_all() {
  std::vector<std::shared_ptr<profile::Session>> sessions;
  for (const std::string& path : paths()) sessions.push_back(open(path));
  if (std::ranges::all_of(sessions,
                          [](const auto& session) { return session->header().file.packed_name.has_value(); }))
    refuse_search_options(sessions[0]->path());
  return sessions;
}

const Workers& Input::workers() { return workers_ ? *workers_ : workers_.emplace(jobs_); }

void Input::finish(Output& output, const std::vector<std::string>& gaps) {
  progress.clear();
  output.flush();
  for (const std::string& gap : gaps) say(gap);
  if (strict_ && !gaps.empty()) fail("--strict: the results are incomplete");
  output.finish();
}

}  // namespace perfsift::cmd
