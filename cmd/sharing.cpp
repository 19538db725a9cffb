#include <fmt/format.h>

#include "destination.h"
#include "input.h"
#include "render/stdio.h"
#include "sharing/write.h"

namespace perfsift::cmd {
namespace {

class SharingCommand final : public Command {
 public:
  Manual manual() override {
    OptionGroup filters = input_.filter_options();
    filters.options.push_back(input_.symbols_option());
    // The other stack filters move a sample to a call, which accesses nothing.
    for (Option& option : input_.stack_options().options)
      if (option.names == "--focus" || option.names == "--ignore")
        filters.options.push_back(std::move(option));
    return {
        .name = "sharing",
        .summary = "find the cache lines that threads fight over",
        .arguments = "[OPTION]...",
        .description =
            "Lists the contended cache lines, costliest first, with the fields, threads and code that use "
            "each, and the cure. The sharing is false if threads on different CPUs use different bytes of a "
            "line in the same span of time and one of them writes, and true if they use the same bytes.\n\n"
            "It needs no hardware counters: perfsift record --sharing samples a timer with the registers, "
            "from which the addresses follow. With a recording from perf c2c record or perf mem record, the "
            "loads that found a line changed by another CPU (HITM) are the evidence.",
        .groups = {finding_options(), output_options(), std::move(filters), input_.symbol_options()},
        .examples = {{"Record a program and find its contended lines",
                      "perfsift record --sharing ./app && perfsift sharing"},
                     {"Fail a CI job if false sharing on a line takes over half of the time",
                      "perfsift sharing -i sharing.data --verdict false --fail-above 50"}}};
  }

  int run() override {
    using enum Aspect;
    destination_.note_options(input_.given);
    input_.given.refuse_what_is_not_in(
        OutputForm{"--format json", {Recording, Samples, Selection, Names}}.with(Colour, !as_json_));
    const std::unique_ptr<Output> output = destination_.open(input_.paths());
    query::Inputs inputs(input_.open_all());
    query::Plan plan = input_.plan;
    plan.frames = false;
    sharing::prepare(plan, inputs);
    profile_ = query::load(inputs, std::move(plan), input_.workers());
    findings_ = sharing::find_contention(profile_, input_.workers());
    std::erase_if(findings_.lines, [&](const sharing::Finding& finding) {
      return finding.verdict != verdict_.value_or(finding.verdict) ||
             (finding.percent < percent_limit_ && !fails(finding));
    });
    // Debug information only describes what was found.
    const auto lacks_type = [](const sharing::Finding& finding) {
      return std::ranges::count(finding.slots, nullptr, &sharing::Slot::typed) > 0;
    };
    if (std::ranges::none_of(findings_.lines, lacks_type)) profile_.debug_need = profile::DebugNeed::None;
    const auto failures =
        std::ranges::count_if(findings_.lines, [&](const auto& finding) { return fails(finding); });
    if (failures == 0 && fail_above_ &&
        (profile_.entries.empty() || findings_.unread_percent > *fail_above_)) {
      input_.progress.clear();
      for (const std::string& gap : profile_.gaps()) say(gap);
      if (profile_.entries.empty()) fail("{}: --fail-above has no samples to judge", inputs.name());
      fail("{}: --fail-above cannot pass it, since the code of {} of the samples is not at hand",
           inputs.name(), percent_text(findings_.unread_percent));
    }
    try {
      write(*output);
    } catch (const OutputClosed&) {
      // A reader that has seen enough must not turn a failure into a pass.
      if (failures == 0) throw;
    }
    if (failures == 0) return 0;
    say(fmt::format("--fail-above: {} over {}%", counted(static_cast<uint64_t>(failures), "finding"),
                    *fail_above_));
    return 1;
  }

 private:
  OptionGroup finding_options() {
    return {"What to list",
            {input_.path_option(false),
             percentage("--percent-limit", "Leave out lines with a smaller share. The default is 1.",
                        percent_limit_),
             choice<std::optional<sharing::Verdict>>(
                 "--verdict", "VERDICT", "Only false sharing, or only true.", verdict_,
                 {{"false", sharing::Verdict::False}, {"true", sharing::Verdict::True}}),
             percentage("--fail-above", "Exit with status 1 if a line has a larger share.", fail_above_)}};
  }

  OptionGroup output_options() {
    return {"Output",
            {choice("--format", "FORMAT", "text (the default) or json.", as_json_,
                    {{"text", false}, {"json", true}}),
             destination_.path_option(), destination_.colour_option(), destination_.short_names_option(),
             accepted("--stdio", "", "Print text, as is the default.")}};
  }

  bool fails(const sharing::Finding& finding) const { return fail_above_ && finding.percent > *fail_above_; }

  void write(Output& output) {
    profile::Naming naming = input_.plan.naming;
    naming.shorten = destination_.shortens_names(output, !as_json_);
    input_.progress.clear();
    if (as_json_) {
      output.write(sharing::as_json(findings_, naming));
    } else {
      sharing::write_text(findings_, naming, render::StdioPrinter(output, destination_.in_colour(output)));
    }
    std::vector<std::string> warnings = profile_.gaps();
    warnings.insert(warnings.end(), findings_.warnings.begin(), findings_.warnings.end());
    input_.finish(output, warnings);
  }

  Input input_;
  Destination destination_;
  double percent_limit_ = 1;
  std::optional<double> fail_above_;
  std::optional<sharing::Verdict> verdict_;
  bool as_json_ = false;

  profile::Profile profile_;
  sharing::Findings findings_;
};

}  // namespace

std::unique_ptr<Command> make_sharing() { return std::make_unique<SharingCommand>(); }

}  // namespace perfsift::cmd
