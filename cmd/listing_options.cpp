#include "listing_options.h"

namespace perfsift::cmd {

Option syntax_option(isa::Syntax& syntax) {
  return choice<isa::Syntax>("-M,--disassembler-style", "SYNTAX",
                             "att (the default) or intel, where a machine has both.", syntax,
                             {{"att", isa::Syntax::Default}, {"intel", isa::Syntax::Intel}});
}

Option source_option(annotate::Options& options) {
  return toggle("--source", "Show source lines among the instructions, as is the default.", options.source);
}

Option bytes_option(annotate::Options& options) {
  return toggle("--asm-raw", "Show every instruction's bytes.", options.bytes);
}

Option percent_type_option(annotate::Options& options) {
  const std::vector<std::string> types = {"local-period", "local-hits", "global-period", "global-hits"};
  const auto set = [&options, types](const std::string& typed) {
    if (std::ranges::count(types, typed) == 0) fail_unknown("--percent-type value", typed, types);
    options.percent_of_event = typed.starts_with("global");
    options.percent_by_samples = typed.ends_with("hits");
  };
  return {"--percent-type", "TYPE",
          "local-period (the default), local-hits, global-period or global-hits: a share of the function or "
          "of the whole event, by period or by samples.",
          set, types};
}

Option prefix_option(annotate::SourceSearch& sources) {
  return text("--prefix", "DIR", "Look for source files under DIR first.", sources.prefix);
}

Option prefix_strip_option(annotate::SourceSearch& sources) {
  return number("--prefix-strip", "Take this many leading folders off their paths for that.",
                sources.prefix_strip);
}

}  // namespace perfsift::cmd
