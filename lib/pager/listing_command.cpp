#include "pager/listing_command.h"

#include "base/error.h"
#include "symbols/names.h"

namespace perfsift::pager {

CommandLine listing_command(Annotator& annotator, bool needs_all_code) {
  const CommandLine& origin = annotator.command();
  const auto refuse = [&](CommandLine::Names options) {
    for (const std::string_view option : options)
      if (origin.has(option))
        fail("no command prints this view, since annotate has nothing like report's {}", option);
  };
  if (origin.name() == "report") {
    refuse({"--max-stack", "--exclude-other", "--hide-unresolved", "--mem-mode", "--branch-stack"});
    if (origin.has("--hide") || origin.has("--focus") || origin.has("--ignore")) refuse({"--no-inline"});
    if (needs_all_code) refuse({"--dsos", "--symbols"});
  }

  CommandLine command("annotate");
  command.copy_inputs(origin).copy(origin, CommandLine::measures);
  command.copy(origin, {"--binary", "--where", "--focus", "--ignore", "--hide", "--show", "--prune-from",
                        "--caller", "--skid", "--no-demangle", "--short-names", "--no-short-names",
                        "--prefix", "--prefix-strip", "--stale-source"});
  if (annotator.profile().skid != profile::Skid::None)
    command.set("--skid", std::string(profile::name_of(annotator.profile().skid)));
  if (origin.has("--binary") || origin.has("--stable")) return command;
  const annotate::Options& options = annotator.options();
  command.set_flag("--show-nr-samples", options.unit == annotate::CostUnit::Samples);
  command.set_flag("--show-total-period", options.unit == annotate::CostUnit::Period);
  if (options.percent_of_event || options.percent_by_samples)
    command.add("--percent-type", fmt::format("{}-{}", options.percent_of_event ? "global" : "local",
                                              options.percent_by_samples ? "hits" : "period"));
  return command;
}

void name_function(CommandLine& command, const profile::FunctionUse& function) {
  if (!command.has("--binary")) command.add("--dsos", function.binary->short_name());
  command.add("--symbol", function.raw_name.empty()
                              ? symbols::name_by_address(function.start.value_or(ElfAddress()).value)
                              : symbols::demangle(function.raw_name));
}

}  // namespace perfsift::pager
