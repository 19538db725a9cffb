#include "measure_options.h"

#include "waits/measures.h"

namespace perfsift::cmd {

OptionGroup measure_options(Input& input, Aspect aspect) {
  OptionGroup group{"Wall-clock time"};
  for (const profile::Metric& measure : waits::measures()) {
    const auto choose = [&cost = input.plan.cost, &measure](const std::string&) {
      if (cost != nullptr && cost != &measure)
        fail("--{} does not go with --{}{}", measure.name, cost->stage != nullptr ? "" : "metric ",
             cost->name);
      cost = &measure;
    };
    group.options.push_back({fmt::format("--{}", measure.name), "", std::string(measure.help), choose});
  }
  return input.given.on(aspect, std::move(group));
}

}  // namespace perfsift::cmd
