#include "diff_options.h"

#include "base/suggest.h"
#include "diff/keys.h"
#include "listing_options.h"
#include "measure_options.h"
#include "sort/perf_names.h"

namespace perfsift::cmd {
namespace {

Option file_list(std::string names, std::string help, std::vector<std::string>& paths) {
  return {.names = std::move(names),
          .value = "FILE",
          .help = std::move(help),
          .set = [&paths](const std::string& path) { paths.push_back(path); },
          .takes_many = true};
}

// Any unknown name may be a tracepoint's field, so only the keys that perf diff lists can be abbreviated.
std::string_view whole_name_of(std::string_view typed, const sort::Keys& keys) {
  const std::string_view whole = sort::name_in_perf(typed, sort::Precedence::Keys);
  const bool is_listed = lists_word("pid comm dso symbol parent cpu srcline", whole);
  return is_listed && keys.find(typed) == nullptr ? whole : typed;
}

Option diff_sort_option(diff::Options& options, sort::Keys& keys) {
  std::vector<std::string> names;
  for (const sort::Key& key : keys.all())
    if (key.kind != sort::Kind::Time) names.emplace_back(key.name);
  const auto add = [&options, &keys](const std::string& typed) {
    const std::string list = typed.starts_with('+') ? "dso,sym," + typed.substr(1) : typed;
    options.keys.clear();
    for (const std::string_view name : split(list, ',')) {
      const sort::Key* key = &diff::key_named(whole_name_of(name, keys), keys);
      if (key->kind == sort::Kind::Time)
        fail("two runs have no times in common; --time compares the same part of each");
      if (std::ranges::count(options.keys, key) == 0) options.keys.push_back(key);
    }
  };
  return {"-s,--sort", "KEYS",
          "What tells rows apart: the keys of report. The default is dso,sym, and +KEYS adds to it.", add,
          names};
}

OptionGroup diff_subject_options(DiffArguments& arguments, sort::Keys& keys) {
  diff::Options& options = arguments.options;
  GivenOptions& given = arguments.input.given;
  return {
      "What to compare",
      {file_list("FILES",
                 "The base and the new run. The defaults are perf.data.old and perf.data. Each further file "
                 "is compared with the base in turn.",
                 arguments.files),
       file_list("--base", "Runs of the old version: all the files up to the next option.",
                 arguments.base_files),
       file_list("--new", "Runs of the new version, likewise.", arguments.new_files),
       diff_sort_option(options, keys),
       given.on(Aspect::Verdicts,
                toggle("--children", "Count all that a row calls. The default is its own cost.",
                       options.children)),
       flag("--shares",
            "Compare shares of each run's total, for runs that did different amounts of work. Changes and "
            "limits are relative to a row's own share.",
            options.shares),

       given.on(Aspect::Instructions, text("--annotate", "SYMBOL",
                                           "Only this function, with the instructions of both versions; "
                                           "OLD=NEW follows a rename. It needs recordings.",
                                           arguments.annotate)),
       toggle("--inline", "Count inlined functions as frames, as is the default.",
              arguments.input.plan.inline_frames),
       given.on(Aspect::Parents, text("--parent", "REGEX", "The functions that the parent key looks for.",
                                      arguments.input.plan.parent_pattern))}};
}

OptionGroup diff_verdict_options(diff::Options& options, GivenOptions& given) {
  const auto set_confidence = [&](const std::string& typed) {
    options.confidence = parse_percent("--confidence", typed);
    if (options.confidence < 50 || options.confidence == 100)
      fail("--confidence: '{}' is not from 50% to under 100%", typed);
  };
  return given.on(
      Aspect::Verdicts,
      OptionGroup{
          "Verdicts",
          {percentage(
               "--fail-above",
               "Exit with 1 if the total, or a row that matters to it, is surely slower by more than this.",
               options.fail_above),
           percentage("--min-effect", "The least change that is called one. The default is 3%.",
                      options.min_effect),
           {"--confidence", "PERCENT", "How sure all the intervals are together. The default is 95%.",
            set_confidence}}});
}

// perf's "-o 1" orders the rows, and must not become a file of that name.
Option diff_output_path_option(Destination& destination) {
  Option option = destination.path_option();
  option.set = [set = option.set](const std::string& path) {
    if (parse_integer<int>(path)) throw OnlyPerfHas("option", "--order");
    set(path);
  };
  return option;
}

OptionGroup diff_output_options(DiffArguments& arguments) {
  return {
      "Output",
      {choice("--format", "FORMAT",
              "text (the default), markdown, json, or flamegraph: an HTML page coloured by change.",
              arguments.format,
              {{"text", DiffFormat::Text},
               {"markdown", DiffFormat::Markdown},
               {"json", DiffFormat::Json},
               {"flamegraph", DiffFormat::FlameGraph}}),
       diff_output_path_option(arguments.destination),
       arguments.input.given.on(
           Aspect::Rows,
           percentage(
               "--percent-limit",
               "Leave out rows under this share, unless they changed. The default is 1, and 0 for json.",
               arguments.percent_limit)),
       arguments.input.given.on(Aspect::Instructions, syntax_option(arguments.syntax)),
       toggle("--short-names",
              "Fold template arguments and parameter lists. It is the default for markdown, and for text on "
              "a terminal.",
              arguments.short_names),
       arguments.destination.colour_option(), accepted("--stdio", "", "Print text, as is the default.")}};
}

}  // namespace

Manual describe_diff(DiffArguments& arguments, sort::Keys& keys) {
  OptionGroup filters = arguments.input.filter_options();
  // In perf diff, -C is for commands and -c is for something else.
  for (Option& option : filters.options) {
    if (option.names.ends_with("--comms")) option.names = "-C,--comms";
    if (option.names.ends_with("--cpu")) option.names = "--cpu";
  }
  filters.options.push_back(arguments.input.skid_option());
  filters.options.push_back(arguments.input.metric_option());
  filters.options.push_back(
      text("-S,--symbols", "LIST", "Only these functions.", arguments.input.plan.filter.symbols));
  // Rows are matched by their demangled names.
  OptionGroup reading = arguments.input.symbol_options();
  std::erase_if(reading.options, [](const Option& option) { return option.names == "--demangle"; });
  return {.name = "diff",
          .summary = "tell what became slower or faster between two versions",
          .arguments = "[OPTION]... [OLD [NEW]...] | --base FILE... --new FILE...",
          .description =
              "Compares what each function cost in runs of the same work. A run is a recording, or the "
              "baseline that report --format json saved of one, which needs no binary. Rows are matched by "
              "name, so builds and folders may differ.\n\n"
              "Give five runs a side, taken in turns: only the differences between runs of one version tell "
              "how much of a change is noise.",
          .groups = {diff_subject_options(arguments, keys),
                     diff_verdict_options(arguments.options, arguments.input.given),
                     measure_options(arguments.input, Aspect::Selection), std::move(filters),
                     arguments.input.stack_options(), diff_output_options(arguments), std::move(reading)},
          .topics =
              {{"Reading the result",
                "Each row has its mean cost in a run of each side, and the change with its confidence "
                "interval. The intervals allow for the number of rows.",
                {{"slower, faster",
                  "The interval is all on that side of zero, and the change is at least the minimum effect."},
                 {"unchanged", "The whole interval is within the minimum effect."},
                 {"inconclusive", "Neither: more runs, or longer ones, would tell."},
                 {"(fails)",
                  "It makes --fail-above exit with 1. A row does if its interval is all above the limit and "
                  "it adds 1% to the total, not counting cost that moved to it from renamed or inlined "
                  "functions."},
                 {"(excused)",
                  "It would fail, but its cost may have moved to it from rows that vanished or shrank."}}}},
          .examples = {{"The last two recordings", "perfsift diff"},
                       {"A check for CI", "perfsift diff --fail-above 5% --base old?.data --new new?.data"},
                       {"Keep a run after its binary is gone", "perfsift report --format json -o base.json"},
                       {"What the compiler did to one function",
                        "perfsift diff --annotate transfer old.data new.data"}},
          .lacks =
              "-b --baseline-only -c --compute -D --dump-raw-trace -F --formula --order -p --period -q "
              "--quiet -t --field-separator -v --verbose --cycles-hist --percentage --stream"};
}

}  // namespace perfsift::cmd
