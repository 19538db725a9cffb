#include "annotate_options.h"

#include "listing_options.h"
#include "measure_options.h"

namespace perfsift::cmd {
namespace {

OptionGroup annotate_subject_options(AnnotateArguments& arguments) {
  GivenOptions& given = arguments.input.given;
  const auto set_symbol = [&arguments](const std::string& typed) {
    if (!arguments.request.symbol.empty())
      fail("annotate takes one symbol, and got '{}' and '{}'", arguments.request.symbol, typed);
    arguments.request.symbol = typed;
  };
  return {
      "What to annotate",
      {{"SYMBOL", "SYMBOL", "The same as --symbol.", set_symbol},
       text("-s,--symbol", "SYMBOL",
            "One function, by name or by an address in it. The default is all that have samples, hottest "
            "first.",
            arguments.request.symbol),
       arguments.input.path_option(true),
       text("--binary", "FILE", "Show the code of FILE, without a recording.", arguments.binary_path),
       given.on(Aspect::Samples,
                given.on(Aspect::Rows, percentage("--percent-limit",
                                                  "Leave out functions with a smaller share of every event.",
                                                  arguments.request.percent_limit)))}};
}

OptionGroup annotate_cost_options(AnnotateArguments& arguments) {
  GivenOptions& given = arguments.input.given;
  const auto for_figures = [&](Option option) {
    return given.on(Aspect::Costs, given.on(Aspect::Text, std::move(option)));
  };
  const auto unit = [&](std::string names, std::string help, annotate::CostUnit chosen) {
    return for_figures({std::move(names), "", std::move(help),
                        [&arguments, chosen](const std::string&) { arguments.options.unit = chosen; }});
  };
  return {"Costs",
          {unit("-n,--show-nr-samples", "Show numbers of samples in place of percentages.",
                annotate::CostUnit::Samples),
           unit("--show-total-period", "Show sums of periods in place of percentages.",
                annotate::CostUnit::Period),
           for_figures(percent_type_option(arguments.options)),
           given.on(Aspect::Stacks, toggle("--children",
                                           "Add a first column that includes the cost beneath each call. It "
                                           "is the default for a function that is only in call chains.",
                                           arguments.children)),
           given.on(Aspect::Stacks,
                    text("--caller", "SYMBOL", "Only the samples that came through this function.",
                         arguments.costs.caller)),
           given.on(Aspect::Costs, arguments.input.skid_option()),
           given.on(Aspect::Costs, arguments.input.metric_option()),
           accepted("--group", "", "Give each event a column, as is always done.")}};
}

OptionGroup annotate_type_options(AnnotateArguments& arguments) {
  GivenOptions& given = arguments.input.given;
  const auto for_types = [&](Option option) { return given.on(Aspect::Samples, std::move(option)); };
  return {
      "Data types",
      {for_types(
           {"--data-type", "[NAME]",
            "In place of code, show the layout of each type that has samples, or of this one, with the cost "
            "of each field.",
            [&arguments](const std::string& typed) { arguments.type_name = typed; }}),
       for_types(flag("--advise",
                      "After each layout, propose an order of members that touches fewer cache lines, as a "
                      "declaration to paste. It implies --data-type.",
                      arguments.advises)),
       for_types(
           flag("--type-stat",
                "In place of code, show how many samples have a data type, and why the others have none.",
                arguments.type_statistics)),
       given.on(Aspect::Listing,
                flag("--code-with-type", "Name the type and field after each instruction that touches data.",
                     arguments.options.notes))}};
}

OptionGroup annotate_source_options(AnnotateArguments& arguments) {
  GivenOptions& given = arguments.input.given;
  const auto among_code = [&](Option option) { return given.on(Aspect::Instructions, std::move(option)); };
  const auto for_costs = [&](Option option) { return given.on(Aspect::Costs, std::move(option)); };
  return given.on(
      Aspect::Listing,
      OptionGroup{
          "Source",
          {for_costs(
               flag("--source-only",
                    "In place of code, show source in line order with the cost of each line. SYMBOL may "
                    "then be a source file too.",
                    arguments.source_only)),
           among_code(source_option(arguments.options)),
           among_code(for_costs(given.on(
               Aspect::Text,
               flag("-l,--print-line",
                    "List the hottest source lines first, and name the line after each hot instruction.",
                    arguments.options.line_summary)))),
           among_code(flag("-P,--full-paths", "Show whole paths of source files.",
                           arguments.input.plan.naming.full_paths)),
           prefix_option(arguments.sources), prefix_strip_option(arguments.sources),
           flag("--stale-source", "Show the text of files that changed after the build, marked as such.",
                arguments.options.stale_source)}});
}

OptionGroup annotate_layout_options(AnnotateArguments& arguments) {
  GivenOptions& given = arguments.input.given;
  annotate::Options& options = arguments.options;
  const auto for_listing = [&](Option option, GivenOptions::Asks asks = nullptr) {
    return given.on(Aspect::Instructions, given.on(Aspect::Listing, std::move(option), asks), asks);
  };
  const auto for_text = [&](Option option) { return given.on(Aspect::Text, for_listing(std::move(option))); };
  // Their --no- forms ask for addresses in place of labels and names.
  const auto for_operands = [&](Option option) {
    return for_listing(std::move(option), GivenOptions::always);
  };
  return {
      "Output",
      {given.on(Aspect::Instructions,
                flag("--stable", "Only what a change to the code changes, for diff.", options.stable)),
       for_listing({"--raw", "", "As objdump has it: --no-arrows --no-labels --no-names --addresses.",
                    [&options](const std::string&) { options.set_raw(true); }}),
       for_text(toggle("--arrows", "Mark jumps, calls and returns, as is the default.", options.arrows)),
       for_operands(toggle("--labels", "Label the targets of jumps with their offsets, as is the default.",
                           options.labels)),
       for_operands(toggle("--names",
                           "Show what an operand refers to in place of its displacement, as is the default.",
                           options.names)),
       for_text(toggle("--offsets", "Show every instruction's offset in the function.", options.offsets)),
       for_listing(toggle("--addresses",
                          "Show every instruction's address, as objdump and addr2line have it.",
                          options.addresses)),
       for_listing(bytes_option(options)),
       given.on(Aspect::Text, given.on(Aspect::Instructions,
                                       flag("--ascii", "Draw arrows with v ^ > and <.", options.ascii))),
       given.on(Aspect::Instructions, syntax_option(options.syntax)),
       choice<bool>("--format", "FORMAT", "text (the default) or json.", arguments.as_json,
                    {{"text", false}, {"json", true}}),
       arguments.destination.path_option(), arguments.destination.colour_option(),
       arguments.destination.short_names_option(), arguments.destination.pager_option(),
       arguments.destination.no_pager_option("--stdio,--stdio2"),
       accepted("-q,--quiet,-v,--verbose,--skip-empty", "", "These change nothing."),
       accepted("--skip-missing", "", "Skip code that is not at hand, as is always done.")}};
}

}  // namespace

Manual describe_annotate(AnnotateArguments& arguments) {
  return {
      .name = "annotate",
      .summary = "show the cost of each instruction, with its source",
      .arguments = "[OPTIONS] [SYMBOL]",
      .description =
          "Disassembles functions of any supported architecture, on any host, and shows where in them the "
          "samples fell. Operands appear by name: functions, PLT stubs, variables, GOT slots, strings and "
          "constants.\n\n"
          "SYMBOL may leave out parameters, template arguments and suffixes such as .isra.0, so app::sum "
          "finds app::sum(int). Code without symbols goes by the name that report gives it, or by any "
          "address in it, written with 0x. A function needs no samples of its own.",
      .groups = {annotate_subject_options(arguments), annotate_cost_options(arguments),
                 measure_options(arguments.input, Aspect::Samples), annotate_type_options(arguments),
                 annotate_source_options(arguments), annotate_layout_options(arguments),
                 arguments.input.filter_options(), arguments.input.stack_options(),
                 arguments.input.symbol_options()},
      .topics = {{"Source lines",
                  "With --source-only, Self is the cost of a line's own code, Inlined that of the code which "
                  "was inlined on it, and Children both with all that ran beneath. A function's inlined "
                  "copies and clones count for it."},
                 {"Stable text",
                  "With --stable there are no costs, addresses, paths, source or padding, labels are "
                  "numbered in order, and functions are sorted by name. Without a SYMBOL it covers every "
                  "function of the sampled programs, or of the binaries that --dsos names, so that it does "
                  "not matter where samples fell."}},
      .examples =
          {{"One function", "perfsift annotate find_account"},
           {"Which of main's calls cost most", "perfsift annotate --children main"},
           {"The cost of each line of a file", "perfsift annotate --source-only ledger.c"},
           {"A function, as far as audit called it", "perfsift annotate --caller audit find_account"},
           {"The cost of each field of a struct", "perfsift annotate --data-type=account"},
           {"A better order for those fields", "perfsift annotate --data-type=account --advise"},
           {"What an edit did to the code",
            "diff <(perfsift annotate --stable --binary old) <(perfsift annotate --stable --binary new)"}},
      .lacks =
          "-D --dump-raw-trace --addr2line --gtk --ignore-vmlinux --insn-stat --itrace --no-asm "
          "--no-demangle-kernel --no-skip-empty --objdump"};
}

}  // namespace perfsift::cmd
