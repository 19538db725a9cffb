#include "export/export.h"

#include "export/firefox.h"
#include "export/flame_graph.h"
#include "export/folded.h"
#include "export/pprof.h"
#include "profile/ordered_stage.h"
#include "profile/task_attributes.h"
#include "waits/attributes.h"

namespace perfsift::exports {

void add_needs(Format format, bool call_chains, query::Plan& plan) {
  plan.needs |= {.symbols = true, .stacks = call_chains, .inlined_frames = true};
  plan.ends_stacks_at_samples = true;
  // A filter may have needed them.
  if (!call_chains)
    plan.passes.emplace_back([](profile::Profile& profile, const Workers&) {
      for (profile::StackNode& node : profile.stacks) node.caller = {};
    });
  plan.add_attribute(profile::command_attribute);
  if (format != Format::Folded) {
    plan.add_attribute(profile::thread_attribute);
    plan.add_attribute(profile::process_attribute);
  }
  if (format == Format::Firefox) {
    plan.sums_samples = false;
    plan.add_metric(sample_time);
  }
  if ((format == Format::Firefox || format == Format::FlameGraph) && plan.stage() != nullptr &&
      plan.stage()->emits_stretches)
    for (const profile::Attribute& attribute : {waits::state_attribute, waits::wait_attribute})
      plan.add_attribute(attribute);
}

Granularity granularity_of(Format format) {
  if (format == Format::Folded) return Granularity::Name;
  return format == Format::FlameGraph ? Granularity::Function : Granularity::Address;
}

void write(Format format, const Stacks& stacks, bool count_samples, const Workers& workers, Output& output) {
  switch (format) {
    case Format::Folded: write_folded(stacks, count_samples, output); break;
    case Format::FlameGraph: write_flame_page(stacks.title(), stacks, output); break;
    case Format::Pprof: write_pprof(stacks, count_samples, workers, output); break;
    case Format::Firefox: write_firefox(stacks.title(), stacks, workers, output); break;
  }
}

}  // namespace perfsift::exports
