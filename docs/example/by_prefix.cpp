// A report with a sort key of its own: the first word of each function's name, which in C is often the
// subsystem. Usage: by_prefix RECORDING [SYMFS]

#include <fmt/core.h>

#include "profile/load.h"
#include "report/text.h"

using namespace perfsift;

namespace {

sort::Value prefix_of(const sort::Subject& subject) {
  const std::string name = subject.speller.function(subject.location(), subject.place());
  return {name.substr(0, name.find_first_of("_:", name.find_first_not_of('_')))};
}

}  // namespace

int main(int argc, char** argv) try {
  sort::Keys keys;
  keys.add({.name = "prefix", .heading = "Prefix", .needs = {.symbols = true}, .describe = prefix_of});

  const std::vector sessions = {std::make_shared<profile::Session>(
      argc > 1 ? argv[1] : "perf.data", symbols::SearchOptions{.symfs = argc > 2 ? argv[2] : ""})};
  report::Options options{.sort = "prefix,sym", .hierarchy = true, .children = false};
  options.graph.parse("none");
  const report::Plan plan =
      report::make_plan(options, keys, sessions[0]->header().events, sessions[0]->path());

  const Workers workers;
  const profile::Profile profile = profile::load(sessions, {.dimensions = plan.dimensions}, workers);
  report::write_text(report::Report(profile, plan, workers), {},
                     [](const Row& row) { fmt::print("{}\n", row.text()); });
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
