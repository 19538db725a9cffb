// A report with a sort key of its own: the first word of each function's name, which in C is often the
// subsystem. Usage: by_prefix RECORDING [SYMFS]

#include <fmt/format.h>

#include "query/load.h"
#include "report/text.h"

using namespace perfsift;

namespace {

sort::Value prefix_of(const sort::Subject& subject) {
  const std::string name = subject.speller.function(subject.location(), subject.place);
  return {name.substr(0, name.find_first_of("_:", name.find_first_not_of('_')))};
}

}  // namespace

int main(int argc, char** argv) try {
  query::Inputs inputs({std::make_shared<profile::Session>(
      argc > 1 ? argv[1] : "perf.data", symbols::SearchOptions{.symfs = argc > 2 ? argv[2] : ""})});
  inputs.keys.add({.name = "prefix", .heading = "Prefix", .describe = prefix_of, .needs = {.symbols = true}});

  report::Options options{.sort = "prefix,sym", .hierarchy = true, .children = false};
  options.graph.parse("none");
  const report::Schema schema = report::make_schema(options, {}, inputs);

  const Workers workers;
  const profile::Profile profile = query::load(inputs, schema.plan, workers);
  Output output;
  report::write_text(
      report::Report(profile, schema, workers), {},
      [](std::string& text, const Row& row) { text.append(row.text()) += '\n'; }, output);
  output.finish();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
