#include "report_options.h"

#include "listing_options.h"
#include "measure_options.h"
#include "profile/time_ranges.h"

namespace perfsift::cmd {
namespace {

using report::Focus;
using report::GraphOptions;
using report::Grouping;

Topic key_topic(const sort::Keys& keys) {
  Topic topic{"Sort keys and fields",
              "For -s and -F, with commas between. perf's may be abbreviated as in perf. A tracepoint's "
              "fields are keys too, as next_comm or sched_switch.next_comm."};
  for (const sort::Key& key : keys.all())
    topic.terms.emplace_back(
        key.alias.empty() ? std::string(key.name) : fmt::format("{}, {}", key.name, key.alias), key.help);
  for (const report::FigureInfo& figure : report::all_figures())
    topic.terms.emplace_back(figure.name, figure.help);
  return topic;
}

Option suggesting_keys(Option option, const sort::Keys& keys) {
  for (const sort::Key& key : keys.all()) option.suggestions.emplace_back(key.name);
  for (const report::FigureInfo& figure : report::all_figures()) option.suggestions.emplace_back(figure.name);
  return option;
}

OptionGroup row_options(ReportArguments& arguments, const sort::Keys& keys) {
  report::Options& options = arguments.options;
  Input& input = arguments.input;
  const auto for_rows = [&](Option option) { return input.given.on(Aspect::Rows, std::move(option)); };
  const auto for_samples = [&](Option option) { return input.given.on(Aspect::Samples, std::move(option)); };
  const Option group{
      .names = "--group",
      .help =
          "Show all events side by side, or each apart. By default only recorded groups are side by side.",
      .set =
          [&](const std::string& on) {
            options.grouping = on == "1" ? Grouping::AllTogether : Grouping::Apart;
          },
      .is_negatable = true};
  return {
      "Rows and columns",
      {input.path_option(true),
       for_rows(suggesting_keys(
           text("-s,--sort", "KEYS",
                "What tells rows apart. The default is comm,dso,sym, and +KEYS adds to it.", options.sort),
           keys)),
       for_rows(
           suggesting_keys(text("-F,--fields", "FIELDS",
                                "The columns, which then give the order too. +FIELDS adds to the usual ones.",
                                options.fields),
                           keys)),
       for_rows(toggle("-H,--hierarchy", "A level for each key, in place of a column.", options.hierarchy)),
       for_rows(flag("-n,--show-nr-samples", "Add the number of samples.", options.show_samples)),
       for_rows(flag("--show-total-period", "Add the sum of their periods.", options.show_period)),
       for_rows(flag("--show-cpu-utilization,--showcpuutilization",
                     "Add the shares of kernel and user space.", options.show_cpu_modes)),
       input.given.on(Aspect::Text, group),
       for_rows(percentage("--percent-limit", "Leave out rows and branches under this share.",
                           options.percent_limit)),
       for_rows(choice(
           "--percentage", "BASE",
           "absolute (the default): 100% is the whole recording. relative: it is what the filters keep.",
           options.percent_of_shown, {{"absolute", false}, {"relative", true}})),
       input.given.on(
           Aspect::TimeSteps,
           {"--time-quantum", "LENGTH", "The step of the time key. The default is 100ms.",
            [&](const std::string& typed) { input.plan.time_quantum = profile::parse_duration(typed); }}),
       for_rows(toggle("-b,--branch-stack",
                       "Count branches in place of samples, as is the default where they were recorded.",
                       options.branches)),
       input.skid_option(), input.metric_option(),
       input.given.on(
           Aspect::Text,
           for_rows(
               flag("--type-stat",
                    "Add to the heading how many samples have a data type, and why the others have none.",
                    arguments.type_statistics))),
       for_samples(flag("--mem-mode", "Weigh samples by their latency, and sort by the memory keys.",
                        options.memory))}};
}

void note_graph_options(const GraphOptions& graph, const std::string& name, GivenOptions& given) {
  if (graph.mode == GraphOptions::Mode::None) {
    given.note(Aspect::Omissions, name);
    return;
  }
  given.note(Aspect::Stacks, name);
  if (graph.shapes_graphs()) given.note(Aspect::Graphs, name);
  if (graph.value == GraphOptions::Value::Count) given.note(Aspect::Counts, name);
  if (graph.mode == GraphOptions::Mode::Flat) given.note(Aspect::Text, name);
}

OptionGroup graph_options(ReportArguments& arguments) {
  report::Options& options = arguments.options;
  query::Plan& plan = arguments.input.plan;
  GivenOptions& given = arguments.input.given;
  const auto focus_on = [&](Focus focus) {
    return [&, focus](const std::string& name) {
      if (options.focus != Focus::None) fail("give only one --callers or --callees");
      if (name.empty()) fail("--callers and --callees need a function's name");
      options.focus = focus;
      options.focus_name = name;
      given.note(Aspect::Rows, focus == Focus::Callers ? "--callers" : "--callees");
    };
  };
  return {
      "Call graphs",
      {given.on(Aspect::Samples,
                toggle("--children",
                       "Add the cost of all that a row calls, as is the default where there are call chains.",
                       options.children)),
       {"-g,--call-graph",
        "[WORDS]",
        "How to show them, with commas between: graph (the default), fractal, flat, folded or none; a "
        "threshold in percent (0.5), then perhaps a limit of chains; caller or callee first; function, "
        "address or srcline to tell frames apart; percent, period or count.",
        [&](const std::string& typed) {
          options.graph.parse(typed);
          note_graph_options(options.graph, std::string(trim("-g " + typed)), given);
        },
        {"graph", "fractal", "flat", "folded", "none", "caller", "callee", "function", "address", "srcline",
         "percent", "period", "count"}},
       {"--no-call-graph", "", "The same as -g none.",
        [&](const std::string&) {
          options.graph.parse("none");
          note_graph_options(options.graph, "--no-call-graph", given);
        }},
       given.on(Aspect::Stacks,
                {"-G,--inverted", "", "Callers first.",
                 [&](const std::string&) { options.graph.order = GraphOptions::Order::CallerFirst; }}),
       {"--callers", "SYMBOL", "Show who calls a function and at what cost, on one screen.",
        focus_on(Focus::Callers)},
       {"--callees", "SYMBOL", "Show what it calls.", focus_on(Focus::Callees)},
       given.on(
           Aspect::Graphs,
           {"--depth", "N", "How many levels those two show. The default is 3, and the 20 costliest lines.",
            [&](const std::string& typed) {
              number<uint32_t>("--depth", "", options.focus_depth.emplace(), 1).set(typed);
            }}),
       given.on(Aspect::Graphs,
                given.on(Aspect::Text,
                         number<uint32_t>(
                             "--graph-indent",
                             "The columns that each level of a graph takes. The default is 11, as in perf, "
                             "and 3 in the pager.",
                             options.graph.indent, 1, GraphOptions::widest_indent))),
       given.on(Aspect::Samples, toggle("--inline", "Show inlined functions as frames, as is the default.",
                                        plan.inline_frames)),
       given.on(Aspect::Samples,
                number<size_t>("--max-stack", "Use only the innermost N frames.", plan.max_stack)),
       given.on(Aspect::Samples,
                text("-p,--parent", "REGEX",
                     "The functions that the parent key looks for. Without -x it adds that key.",
                     plan.parent_pattern)),
       given.on(Aspect::Samples, flag("-x,--exclude-other",
                                      "Only the samples under such a function; without --parent, under a "
                                      "system call or a page fault.",
                                      plan.excludes_other))}};
}

OptionGroup code_options(ReportArguments& arguments) {
  GivenOptions& given = arguments.input.given;
  report::Options& options = arguments.options;
  return given.on(Aspect::Listing,
                  OptionGroup{"Code in the pager and under the key symoffexcerpt",
                              {syntax_option(options.listing.syntax), source_option(options.listing),
                               bytes_option(options.listing),
                               given.on(Aspect::Costs, percent_type_option(options.listing)),
                               prefix_option(options.sources), prefix_strip_option(options.sources)}});
}

OptionGroup output_options(ReportArguments& arguments) {
  const auto set_widths = [&](const std::string& list) {
    for (const std::string_view width : split(list, ',')) {
      const auto columns = parse_integer<uint16_t>(width);
      if (!columns) fail("--column-widths: '{}' is not a width", width);
      arguments.text.widths.push_back(*columns);
    }
  };
  return {
      "Output",
      {arguments.input.given.on(Aspect::Samples,
                                choice("--format", "FORMAT",
                                       "text (the default), json or csv. For whole stacks: folded (for "
                                       "flamegraph.pl), flamegraph (an HTML page), pprof or firefox.",
                                       arguments.format,
                                       {{"text", ReportFormat::Text},
                                        {"json", ReportFormat::Json},
                                        {"csv", ReportFormat::Csv},
                                        {"folded", ReportFormat::Folded},
                                        {"flamegraph", ReportFormat::FlameGraph},
                                        {"pprof", ReportFormat::Pprof},
                                        {"firefox", ReportFormat::Firefox}}),
                                [](const std::string& typed) { return typed != "text"; }),
       arguments.destination.path_option(), arguments.destination.pager_option(),
       arguments.destination.no_pager_option("--stdio"),
       flag("-q,--quiet", "Leave out the lines that start with #.", arguments.text.quiet),
       arguments.input.given.on(
           Aspect::Text,
           flag("-v,--verbose",
                "In call graphs, show each frame's binary, and an arrow if it can be annotated.",
                arguments.text.verbose)),
       arguments.input.given.on(
           Aspect::Text, text("-t,--field-separator", "TEXT",
                              "Put TEXT between columns and pad nothing. A name that holds it is quoted.",
                              arguments.text.separator)),
       arguments.input.given.on(
           Aspect::Text, {"-w,--column-widths", "LIST",
                          "The widths of the columns from the left; 0 is as wide as needed.", set_widths}),
       arguments.destination.short_names_option(), arguments.destination.colour_option(),
       arguments.input.given.on(
           Aspect::Header,
           flag("--header", "Start with what the recording says about its machine and events.",
                arguments.header)),
       arguments.input.given.on(
           Aspect::Header,
           flag("-I,--show-info", "The same, with its topology and caches.", arguments.full_header)),
       arguments.input.given.on(
           Aspect::Text,
           flag("-T,--threads", "End with what each event counted in each thread, from perf record -s.",
                arguments.thread_counts)),
       arguments.input.given.on(Aspect::Rows,
                                flag("--full-source-path", "Show srcline with the file's folder.",
                                     arguments.input.plan.naming.full_paths)),
       accepted("--skip-empty", "", "Leave out events without samples, as is always done."),
       flag("--header-only", "Show only the header.", arguments.header_only),
       flag("--stats", "Show only the number of records of each type.", arguments.statistics),
       flag("--tasks", "Show only the threads, each under the one that started it.", arguments.tasks),
       flag("--mmaps", "The same, with the maps that each had in the end.", arguments.maps)}};
}

}  // namespace

Manual describe_report(ReportArguments& arguments, const sort::Keys& keys) {
  OptionGroup filters = arguments.input.filter_options();
  filters.options.push_back(arguments.input.symbols_option());
  GivenOptions& given = arguments.input.given;
  filters.options.push_back(
      given.on(Aspect::Samples, flag("-U,--hide-unresolved", "Only functions that have a name.",
                                     arguments.input.plan.hides_unresolved)));
  filters.options.push_back(given.on(
      Aspect::Rows, text("--symbol-filter", "TEXT", "Only the rows whose function has TEXT in its name.",
                         arguments.options.symbol_part)));
  filters.options.push_back({"TEXT", "TEXT", "The same.", [&](const std::string& typed) {
                               refuse_if_recording(typed);
                               arguments.options.symbol_part = typed;
                               given.note(Aspect::Rows, "the symbol filter '" + typed + "'");
                             }});
  filters.options.push_back(given.on(
      Aspect::Rows,
      text("--binary-filter", "NAME",
           "Only the rows in this binary. Unlike with --dsos, they keep their children's cost elsewhere.",
           arguments.options.row_binary)));
  OptionGroup measures = measure_options(arguments.input, Aspect::Samples);
  measures.options.push_back(given.on(
      Aspect::Samples,
      flag("--timeline", "In place of a table, draw what each thread did when, and list the longest stalls.",
           arguments.timeline)));
  return {
      .name = "report",
      .summary = "show where the samples of a recording fell",
      .arguments = "[OPTION]... [TEXT]",
      .description =
          "Sums up the samples by any sort keys, and prints the rows in the layout of perf report --stdio, "
          "the costliest first. Each event has its own table, and a sample weighs as much as its period.",
      .groups = {row_options(arguments, keys), graph_options(arguments), std::move(measures),
                 std::move(filters), arguments.input.stack_options(), output_options(arguments),
                 code_options(arguments), arguments.input.symbol_options()},
      .topics = {key_topic(keys)},
      .examples = {{"The hottest functions, without call graphs",
                    "perfsift report --no-children -g none --percent-limit 1"},
                   {"Functions, and the instructions within each",
                    "perfsift report -s sym,symoff --hierarchy"},
                   {"Which structs and fields cost most, and where",
                    "perfsift report -s type,sym,typeoff,symoff --hierarchy"},
                   {"Who calls a function", "perfsift report --callers find_account"},
                   {"What runs under one function, with the C library's cost given to its callers",
                    "perfsift report --focus find_account --hide libc"},
                   {"One command's costs by source folder", "perfsift report --where comm=ledger -s srcdir"},
                   {"Where threads waited, and who woke them",
                    "perfsift record --wall ./app && perfsift report --off-cpu -s comm,wait,waker"},
                   {"A flame graph", "perfsift report --format flamegraph -o flame.html"},
                   {"Source lines, for a script", "perfsift report -s srcline --format json"}},
      .lacks =
          "-D --dump-raw-trace --addr2line --addr2line-style --branch-history --disable-order "
          "--group-sort-idx --gtk --ignore-callees --ignore-vmlinux --itrace --no-demangle-kernel "
          "--no-skip-empty --ns --objdump --parallelism --pretty --raw-trace --samples --show-on-off-events "
          "--show-ref-call-graph --socket-filter --stitch-lbr --switch-on --switch-off --total-cycles "
          "--unwind-style"};
}

}  // namespace perfsift::cmd
