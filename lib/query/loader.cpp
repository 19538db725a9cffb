#include "query/loader.h"

#include <algorithm>

#include "base/error.h"
#include "profile/recorded_times.h"
#include "query/load.h"

namespace perfsift::query {
namespace {

using profile::BuildOptions;

// All that must be equal. Times cut a stage's stretches into pieces, and so change the number of its samples.
auto essentials_of(const BuildOptions& options) {
  const profile::FilterOptions& filter = options.filter;
  return std::tuple(options.cost, options.sums_samples, options.locations, options.stacks,
                    options.callers && !options.stacks, options.max_stack, options.time_quantum,
                    options.symbolize, options.counts_branches(),
                    std::ranges::any_of(options.attributes, &profile::Attribute::is_time), filter.events,
                    filter.comms, filter.pids, filter.tids, filter.cpus, filter.times);
}

bool serves(const BuildOptions& built, const BuildOptions& wanted) {
  const auto has_attribute = [&](const profile::Attribute& attribute) {
    return std::ranges::count(built.attributes, attribute.name, &profile::Attribute::name) > 0;
  };
  const auto has_metric = [&](const profile::Metric* metric) {
    return std::ranges::count(built.metrics, metric) > 0;
  };
  return essentials_of(built) == essentials_of(wanted) &&
         std::ranges::all_of(wanted.attributes, has_attribute) &&
         std::ranges::all_of(wanted.metrics, has_metric);
}

}  // namespace

std::shared_ptr<const Loader::Built> Loader::build(const Inputs& inputs, const BuildOptions& options,
                                                   const Workers& workers) {
  std::erase_if(built_, [](const std::weak_ptr<const Built>& built) { return built.expired(); });
  for (const std::weak_ptr<const Built>& known : built_)
    if (std::shared_ptr<const Built> built = known.lock(); serves(built->options, options)) return built;

  std::vector<std::shared_ptr<profile::Session>> sessions = inputs.sessions;
  if (std::exchange(has_read_, true)) {
    for (std::shared_ptr<profile::Session>& session : sessions) {
      if (!profile::can_be_read_again(session->path()))
        fail("this needs the recording again, and it came from a pipe");
      session = session->read_again();
    }
  }
  auto built = std::make_shared<const Built>(Built{options, profile::build(sessions, options, workers)});
  built_.push_back(built);
  return built;
}

std::shared_ptr<const profile::Profile> Loader::load(Inputs& inputs, Plan plan, const Workers& workers) {
  const auto both = std::make_shared<std::pair<std::shared_ptr<const Built>, profile::Profile>>();
  both->second = query::load(inputs, std::move(plan), workers, [&](const BuildOptions& options) {
    both->first = build(inputs, options, workers);
    return both->first->profile;
  });
  return {both, &both->second};
}

}  // namespace perfsift::query
