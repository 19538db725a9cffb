#include "profile/ordered_stage.h"

#include <map>
#include <mutex>

#include "base/error.h"
#include "profile/stage_output.h"

namespace perfsift::profile {
namespace {

// Runs steps in the order of their numbers, on whichever thread hands in the one that is due. No thread waits
// for its turn, and when all have handed in theirs, all steps have run.
class StepQueue {
 public:
  void hand_in(size_t number, OrderedStage::Step step) {
    std::unique_lock lock(mutex_);
    waiting_.emplace(number, std::move(step));
    // A running step is out of the map and still due, so no other thread finds one to run.
    while (auto due = waiting_.extract(due_)) {
      lock.unlock();
      std::exchange(due.mapped(), nullptr)();
      lock.lock();
      ++due_;
    }
  }

 private:
  std::mutex mutex_;
  std::map<size_t, OrderedStage::Step> waiting_;
  size_t due_ = 0;
};

// What is read from a recorded sample itself.
BuildOptions options_for_prototypes(const BuildOptions& options) {
  BuildOptions own = options;
  own.cost = nullptr;
  own.sums_samples = true;
  std::erase_if(own.attributes, [&](const Attribute& attribute) {
    return attribute.is_time || std::ranges::count(options.cost->stage->attribute_names, attribute.name) > 0;
  });
  std::erase_if(own.metrics, [](const Metric* metric) { return metric->is_time; });
  for (const Metric* metric : own.metrics)
    if (!metric->is_part_of_cost()) fail("'{}' does not go with --{}", metric->name, options.cost->name);
  if (options.counts_branches()) fail("branches do not go with --{}", options.cost->name);
  return own;
}

}  // namespace

perfdata::Event stage_event(const Metric& metric, std::span<const perfdata::Event> recorded) {
  namespace field = perfdata::field;
  perfdata::Event event({}, std::endian::native);
  event.name = metric.name;
  event.type = perfdata::EventType::Derived;
  event.sample_type = field::ip | field::tid | field::time | Requirement::stage | metric.stage->sample_fields;
  if (std::ranges::any_of(recorded, &perfdata::Event::has_call_chains)) event.sample_type |= field::callchain;
  return event;
}

std::vector<Profile> collect_in_order(Session& session, const BuildOptions& options,
                                      const ReplayOptions& replay, const Workers& workers) {
  const StageDefinition& definition = *options.cost->stage;
  BuildOptions for_prototypes = options_for_prototypes(options);
  if (definition.takes_tid_option) for_prototypes.filter.tids.clear();
  const SampleFilter filter(for_prototypes.filter, session.header(), session.path());
  // The steps have a table of their own, so that they never touch one that a thread is filling.
  std::vector<std::unique_ptr<PrototypeTable>> tables(workers.count() + 1);
  const auto table = [&](uint32_t number) -> PrototypeTable& {
    if (!tables[number])
      tables[number] = std::make_unique<PrototypeTable>(number, session, for_prototypes, filter);
    return *tables[number];
  };
  StageOutput output(session, options, filter, table(workers.count()));
  const std::unique_ptr<OrderedStage> stage =
      definition.make({session, options, filter, output, workers.count()});

  ReplayOptions in_order = replay;
  in_order.order = perfdata::SampleOrder::ByTime;
  in_order.switches = perfdata::Switches::AmongSamples;
  StepQueue steps;
  session.replay(workers, in_order, [&](const Slice& slice, unsigned worker) {
    steps.hand_in(slice.number, [&output, version = slice.machine_version,
                                 step = stage->read(slice, table(worker), worker)] {
      output.set_machine_version(version);
      step();
    });
  });
  stage->finish();

  std::vector<Profile> parts(tables.size());
  workers.for_each(parts.size(), [&](size_t index, unsigned) {
    if (tables[index]) parts[index] = tables[index]->finish();
  });
  output.replace_entries(parts);
  std::erase_if(parts, [](const Profile& part) { return part.sources.empty(); });
  return parts;
}

}  // namespace perfsift::profile
