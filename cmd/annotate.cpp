#include "annotate/selection.h"
#include "annotate/type_view.h"
#include "annotate/write.h"
#include "base/file.h"
#include "command.h"
#include "datatype/attribution.h"
#include "destination.h"
#include "input.h"
#include "pager/browse.h"
#include "render/stdio.h"

namespace perfsift::cmd {
namespace {

class AnnotateCommand final : public Command {
 public:
  Manual manual() override;
  int run() override;

 private:
  OptionGroup subject_options();
  OptionGroup cost_options();
  OptionGroup type_options();
  OptionGroup source_options();
  OptionGroup layout_options();
  annotate::Selection select_from_binary();
  annotate::Selection select_from_recording();
  void load(bool with_stacks);
  void write_types(Output& output);
  void find_places(bool in_kernel);
  std::vector<std::string> gaps(const annotate::Selection& selection);

  Input input_;
  Destination destination_;
  std::string binary_path_;
  bool as_json_ = false;
  bool pages_ = false;
  std::optional<bool> children_;
  std::optional<std::string> type_name_;
  bool type_statistics_ = false;
  annotate::Request request_;
  annotate::CostOptions cost_options_;
  annotate::SourceSearch source_search_;
  annotate::Options options_;

  std::optional<symbols::BinarySet> lone_binary_;
  profile::Profile profile_;
  annotate::CostIndex costs_;
  std::optional<annotate::Workspace> workspace_;
};

OptionGroup AnnotateCommand::subject_options() {
  const auto set_symbol = [this](const std::string& typed) {
    if (!request_.symbol.empty())
      fail("annotate takes one symbol, and got '{}' and '{}'", request_.symbol, typed);
    request_.symbol = typed;
  };
  return {
      "What to annotate",
      {{"SYMBOL", "SYMBOL", "The same as --symbol.", set_symbol},
       {"-s,--symbol", "SYMBOL",
        "One function, by name or by an address in it. The default is all that have samples, hottest first.",
        set_symbol},
       input_.path_option(true),
       text("--binary", "FILE", "Show the code of FILE, without a recording.", binary_path_),
       {"--percent-limit", "PERCENT", "Leave out functions with a smaller share of every event.",
        [this](const std::string& typed) {
          request_.percent_limit = parse_percent("--percent-limit", typed);
        }}}};
}

OptionGroup AnnotateCommand::cost_options() {
  const auto unit = [this](std::string names, std::string help, annotate::CostUnit chosen) {
    return Option{std::move(names), "", std::move(help),
                  [this, chosen](const std::string&) { options_.unit = chosen; }};
  };
  const std::vector<std::string> types = {"local-period", "local-hits", "global-period", "global-hits"};
  const auto set_type = [this, types](const std::string& typed) {
    if (std::ranges::count(types, typed) == 0) fail_unknown("--percent-type value", typed, types);
    options_.percent_of_event = typed.starts_with("global");
    options_.percent_by_samples = typed.ends_with("hits");
  };
  return {
      "Costs",
      {unit("-n,--show-nr-samples", "Show numbers of samples in place of percentages.",
            annotate::CostUnit::Samples),
       unit("--show-total-period", "Show sums of periods in place of percentages.",
            annotate::CostUnit::Period),
       {"--percent-type", "TYPE",
        "local-period (the default), local-hits, global-period or global-hits: a share of the function or of "
        "the whole event, by period or by samples.",
        set_type, types},
       toggle("--children",
              "Add a first column that includes the cost beneath each call. It is the default for a function "
              "that is only in call chains.",
              children_),
       text("--caller", "SYMBOL", "Only the samples that came through this function.", cost_options_.caller),
       input_.skid_option(),
       accepted("--group", "", "Give each event a column, as is always done.")}};
}

OptionGroup AnnotateCommand::type_options() {
  return {"Data types",
          {{"--data-type", "[NAME]",
            "In place of code, show the layout of each type that has samples, or of this one, with the cost "
            "of each field.",
            [this](const std::string& typed) { type_name_ = typed; }},
           flag("--type-stat",
                "In place of code, show how many samples have a data type, and why the others have none.",
                type_statistics_),
           flag("--code-with-type", "Name the type and field after each instruction that touches data.",
                options_.notes)}};
}

OptionGroup AnnotateCommand::source_options() {
  return {
      "Source",
      {toggle("--source", "Show source lines among the instructions, as is the default.", options_.source),
       flag("-l,--print-line",
            "List the hottest source lines first, and name the line after each hot instruction.",
            options_.line_summary),
       flag("-P,--full-paths", "Show whole paths of source files.", options_.full_paths),
       text("--prefix", "DIR", "Look for source files under DIR first.", source_search_.prefix),
       number("--prefix-strip", "Take this many leading folders off their paths for that.",
              source_search_.prefix_strip),
       flag("--stale-source", "Show the text of files that changed after the build, marked as such.",
            options_.stale_source)}};
}

OptionGroup AnnotateCommand::layout_options() {
  return {
      "Output",
      {flag("--stable", "Only what a change to the code changes, for diff.", options_.stable),
       {"--raw", "", "As objdump has it: --no-arrows --no-labels --no-names --addresses.",
        [this](const std::string&) { options_.set_raw(true); }},
       toggle("--arrows", "Mark jumps, calls and returns, as is the default.", options_.arrows),
       toggle("--labels", "Label the targets of jumps with their offsets, as is the default.",
              options_.labels),
       toggle("--names", "Show what an operand refers to in place of its displacement, as is the default.",
              options_.names),
       toggle("--offsets", "Show every instruction's offset in the function.", options_.offsets),
       toggle("--addresses", "Show every instruction's address, as objdump and addr2line have it.",
              options_.addresses),
       toggle("--asm-raw", "Show every instruction's bytes.", options_.bytes),
       flag("--ascii", "Draw arrows with v ^ > and <.", options_.ascii),
       choice<isa::Syntax>("-M,--disassembler-style", "SYNTAX", "att (the default) or intel, for x86-64.",
                           options_.syntax, {{"att", isa::Syntax::Default}, {"intel", isa::Syntax::Intel}}),
       choice<bool>("--format", "FORMAT", "text (the default) or json.", as_json_,
                    {{"text", false}, {"json", true}}),
       destination_.path_option(),
       destination_.colour_option(),
       destination_.short_names_option(),
       destination_.pager_option(),
       destination_.no_pager_option("--stdio,--stdio2"),
       accepted("-q,--quiet,-v,--verbose,--skip-empty", "", "These change nothing."),
       accepted("--skip-missing", "", "Skip code that is not at hand, as is always done.")}};
}

Manual AnnotateCommand::manual() {
  return {
      .name = "annotate",
      .summary = "show the cost of each instruction, with its source",
      .arguments = "[OPTIONS] [SYMBOL]",
      .description =
          "Disassembles functions of x86-64, s390x and aarch64 binaries, on any host, and shows where in "
          "them the samples fell. "
          "Operands appear by name: functions, PLT stubs, variables, GOT slots, strings and constants.\n\n"
          "SYMBOL may leave out parameters, template arguments and suffixes such as .isra.0, so app::sum "
          "finds app::sum(int). "
          "Code without symbols goes by the name that report gives it, or by any address in it, written with "
          "0x. "
          "A function needs no samples of its own.",
      .groups = {subject_options(), cost_options(), type_options(), source_options(), layout_options(),
                 input_.filter_options(), input_.symbol_options()},
      .topics = {{"Stable text",
                  "With --stable there are no costs, addresses, paths, source or padding, labels are "
                  "numbered in order, and functions are "
                  "sorted by name. Without a SYMBOL it covers every function of the sampled programs, or of "
                  "the binaries that --dsos "
                  "names, so that it does not matter where samples fell."}},
      .examples =
          {{"One function", "perfsift annotate find_account"},
           {"Which of main's calls cost most", "perfsift annotate --children main"},
           {"A function, as far as audit called it", "perfsift annotate --caller audit find_account"},
           {"The cost of each field of a struct", "perfsift annotate --data-type=account"},
           {"What an edit did to the code",
            "diff <(perfsift annotate --stable --binary old) <(perfsift annotate --stable --binary new)"}},
      .lacks = "-D --dump-raw-trace --addr2line --insn-stat --itrace --objdump"};
}

annotate::Selection AnnotateCommand::select_from_binary() {
  if (children_.value_or(false) || !cost_options_.caller.empty() || request_.percent_limit > 0)
    fail("--children, --caller and --percent-limit need a recording, and --binary reads none");
  lone_binary_.emplace(symbols::SearchOptions(), symbols::RecordedHost());
  return annotate::select((*lone_binary_)[lone_binary_->intern({.path = binary_path_})], request_);
}

void AnnotateCommand::load(bool with_stacks) {
  // The kernel's names are slow to read, so without -k a symbol is sought there last.
  const bool defers_kernel = !request_.symbol.empty() && cost_options_.caller.empty() &&
                             input_.search.vmlinux.empty() && !input_.skid;
  profile_ = datatype::load(input_.open_all(),
                            input_.load_options({.symbols = !defers_kernel, .stacks = with_stacks}),
                            input_.workers());
  if (defers_kernel) find_places(false);
  costs_ = annotate::CostIndex(profile_, cost_options_);
  if (!defers_kernel || annotate::has_cost(costs_, request_)) return;
  find_places(true);
  costs_ = annotate::CostIndex(profile_, cost_options_);
}

void AnnotateCommand::find_places(bool in_kernel) {
  input_.workers().for_each_spread(profile_.locations.size(), [&](size_t index, unsigned) {
    const profile::Location& location = profile_.locations[index];
    if ((location.mode == profile::CpuMode::Kernel) == in_kernel)
      profile_.places[index] = profile::find_place(location);
  });
}

annotate::Selection AnnotateCommand::select_from_recording() {
  request_.binaries = profile::CodeFilter(input_.filter);
  cost_options_.children = children_.value_or(false);
  // Call chains are slow to read and seldom needed, so a file is read again if they turn out to be.
  const bool may_need_chains = !request_.symbol.empty() && !children_ && !options_.stable;
  load(cost_options_.needs_stacks() || pages_ ||
       (may_need_chains && !std::ranges::all_of(input_.paths(), is_regular_file)));
  if (may_need_chains && annotate::has_call_chains(profile_) && !annotate::has_cost(costs_, request_)) {
    cost_options_.children = true;
    if (profile_.dimensions.stacks)
      costs_ = annotate::CostIndex(profile_, cost_options_);
    else
      load(true);
  }
  options_.children = cost_options_.children;
  return annotate::select(costs_, request_);
}

// Other binaries' lack of names takes nothing from a listing that was asked for by name.
std::vector<std::string> AnnotateCommand::gaps(const annotate::Selection& selection) {
  for (profile::Profile::Source& source : profile_.sources)
    std::erase_if(source.coverage.by_binary, [&](const auto& entry) {
      if (request_.symbol.empty()) return !request_.binaries.keeps_binary({.binary = entry.first});
      return std::ranges::count(selection.subjects, entry.first, &annotate::Subject::binary) == 0;
    });
  return profile_.gaps();
}

void AnnotateCommand::write_types(Output& output) {
  if (!binary_path_.empty() || options_.stable || children_.value_or(false) || !cost_options_.caller.empty())
    fail("--data-type and --type-stat do not go with --binary, --stable, --children or --caller");
  profile_ = datatype::load(input_.open_all(), input_.load_options({.debug_info = true, .data_types = true}),
                            input_.workers());
  request_.binaries = profile::CodeFilter(input_.filter);
  annotate::Selection selection;
  if (!request_.symbol.empty())
    selection = annotate::select(annotate::CostIndex(profile_, {}), {request_.symbol, request_.binaries});
  const datatype::TypeCosts costs(profile_, [&](profile::LocationId location) {
    if (request_.symbol.empty()) return request_.binaries.keeps_binary(profile_[location]);
    const std::optional<ElfAddress> address = profile_.place(location).address;
    return address && std::ranges::any_of(selection.subjects, [&](const annotate::Subject& subject) {
             return subject.binary == profile_[location].binary && subject.extent.holds(*address);
           });
  });

  options_.naming.shorten = destination_.shortens_names(output, !as_json_);
  const annotate::TypeView view(costs, options_);
  const annotate::TypeRequest request{type_name_, type_statistics_, request_.percent_limit};
  input_.progress.clear();
  if (as_json_) {
    output.write(view.to_json(request));
  } else {
    std::vector<Row> rows;
    view.render(request, [&](const Row& row) { rows.push_back(row); });
    const bool in_colour = destination_.in_colour(output);
    if (!pages_ || !pager::browse_rows("Data types", rows, in_colour))
      std::ranges::for_each(rows, render::StdioPrinter(output, in_colour));
  }
  std::ranges::move(gaps(selection), std::back_inserter(selection.warnings));
  input_.finish(output, selection.warnings);
}

int AnnotateCommand::run() {
  const std::unique_ptr<Output> output =
      destination_.open(binary_path_.empty() ? input_.paths() : std::vector{binary_path_});
  request_.stable = options_.stable;
  pages_ = destination_.wants_pager(*output, !as_json_);
  if (type_name_ || type_statistics_) {
    write_types(*output);
    return 0;
  }
  annotate::Selection selection = binary_path_.empty() ? select_from_recording() : select_from_binary();

  options_.naming = input_.naming;
  options_.naming.shorten = destination_.shortens_names(*output, !as_json_ && !options_.stable);
  source_search_.symfs = input_.search.symfs;
  workspace_.emplace(costs_.columns(), source_search_, annotate::data_type_hooks(options_.naming));
  input_.progress.clear();
  const bool in_colour = destination_.in_colour(*output);
  if (as_json_) {
    annotate::write_json(*workspace_, selection.subjects, options_, input_.workers(), *output);
  } else if (!pages_ ||
             !pager::browse_annotations(profile_, selection.subjects,
                                        {options_, cost_options_.caller, source_search_, workspace_->hooks()},
                                        in_colour)) {
    annotate::write_text(
        *workspace_, selection.subjects, options_, input_.workers(),
        [&](std::string& text, const Row& row) { render::append_row(text, row, in_colour); }, *output);
  }
  std::ranges::move(gaps(selection), std::back_inserter(selection.warnings));
  input_.finish(*output, selection.warnings);
  return 0;
}

}  // namespace

std::unique_ptr<Command> make_annotate() { return std::make_unique<AnnotateCommand>(); }

}  // namespace perfsift::cmd
