#include "query/load.h"

#include <algorithm>

#include "base/error.h"
#include "datatype/attribution.h"
#include "profile/parents.h"
#include "profile/stack_filter.h"
#include "profile/whole_stacks.h"
#include "query/sample_passes.h"

namespace perfsift::query {
namespace {

using profile::Profile;
using profile::Skid;

void check(const Plan& plan, const Inputs& inputs) {
  std::vector<const profile::Metric*> metrics = plan.metrics;
  if (plan.cost != nullptr) metrics.push_back(plan.cost);
  for (const profile::Metric* metric : metrics)
    if (!metric->requirement.is_met_by(inputs.events))
      fail("{}: '{}' needs {}", inputs.name(), metric->name, metric->requirement.describe());
  if (plan.needs.parents) inputs.require_call_chains();
  if (plan.needs.data_types && plan.filter.rewrites_stacks())
    fail("data types do not go with --hide, --show or --prune-from, which move a sample's cost to a call");
  if (plan.counts_branches() && plan.filter.filters_stacks())
    fail("branches have no stacks to filter; give --no-branch-stack, or use --where with a branch key");
}

// Lists the passes in their order, and adds what each needs to the plan.
std::vector<Pass> choose_passes(Plan& plan, Inputs& inputs) {
  std::vector<sort::Condition> conditions;
  for (const std::string& typed : plan.filter.conditions) {
    const sort::Key& key = conditions.emplace_back(typed, inputs.keys, inputs.events, inputs.name()).key();
    if (key.attribute.is_of_branch && !plan.counts_branches())
      fail("--where {}: it is about branches, and this counts samples; use it with report -b", key.name);
    plan.add_key(key);
  }
  const bool filters_stacks = plan.filter.filters_stacks();
  const profile::CodeFilter code_filter(plan.filter);
  const Skid skid = plan.skid.value_or(plan.needs.data_types ? Skid::Auto : Skid::None);
  plan.needs.parents = plan.needs.parents || plan.excludes_other;
  if (filters_stacks || plan.needs.parents)
    plan.needs |= {.symbols = true, .stacks = true, .inlined_frames = true};
  if (skid != Skid::None || plan.needs.data_types || plan.hides_unresolved || !code_filter.symbols().empty())
    plan.needs.symbols = true;
  const bool expands_inlines = plan.needs.inlined_frames && plan.inline_frames;

  std::vector<Pass> passes = plan.first_passes;
  if (skid != Skid::None || plan.needs.data_types)
    passes.emplace_back(
        [skid, finds_types = plan.needs.data_types](Profile& profile, const Workers& workers) {
          datatype::attribute_samples(profile, skid, finds_types, workers);
          // Callers that were kept only for the types are not the view's to show.
          if (!profile.has_stacks)
            for (profile::Entry& entry : profile.entries) entry.stack = {};
        });
  if (filters_stacks || plan.ends_stacks_at_samples)
    passes.emplace_back([](Profile& profile, const Workers&) { profile::end_stacks_at_samples(profile); });
  const bool makes_frames = plan.frames || plan.needs.inlined_frames || !conditions.empty();
  if (makes_frames)
    passes.emplace_back([expands_inlines](Profile& profile, const Workers& workers) {
      profile.frames = profile::FrameTable(profile, expands_inlines, workers);
    });
  if (filters_stacks)
    passes.emplace_back(
        [filter = profile::StackFilter(plan.filter, plan.naming)](Profile& profile, const Workers& workers) {
          filter_stacks(profile, filter, workers);
        });
  if (plan.needs.parents)
    passes.emplace_back([&plan](Profile& profile, const Workers&) {
      find_parents(profile, plan.parent_pattern, plan.naming);
    });
  if (plan.excludes_other)
    passes.emplace_back([](Profile& profile, const Workers&) { keep_samples_with_parents(profile); });
  if (!code_filter.keeps_all() || plan.hides_unresolved)
    passes.emplace_back([code_filter, &plan](Profile& profile, const Workers& workers) {
      keep_samples_in_code(profile, code_filter, plan.hides_unresolved, workers);
      // What the samples of other binaries lack takes nothing from the result.
      for (Profile::Source& source :
           plan.filter.rewrites_stacks() ? std::span<Profile::Source>() : profile.sources)
        source.coverage.keep_samples_in(
            [&](const symbols::Binary* binary) { return code_filter.keeps_binary({binary}); });
    });
  for (const sort::Condition& condition : conditions)
    passes.emplace_back([condition, &plan](Profile& profile, const Workers& workers) {
      keep_samples_where(profile, condition, plan.naming, workers);
    });
  passes.emplace_back(
      [code_filter](Profile& profile, const Workers&) { warn_if_nothing_is_left(profile, code_filter); });
  // Any pass but that last one may read the places, the kernel's too.
  if (passes.size() > 1) plan.symbolize = profile::Symbolize::All;
  // Any but that one and the making of frames may read addresses.
  if (passes.size() > 1 + size_t{makes_frames}) plan.locations = profile::LocationDetail::Address;
  passes.insert(passes.end(), plan.passes.begin(), plan.passes.end());
  return passes;
}

}  // namespace

Profile load(Inputs& inputs, Plan plan, const Workers& workers) {
  return load(inputs, std::move(plan), workers, [&](const profile::BuildOptions& options) {
    return profile::build(inputs.sessions, options, workers);
  });
}

Profile load(Inputs& inputs, Plan plan, const Workers& workers,
             FunctionRef<Profile(const profile::BuildOptions&)> build) {
  inputs.add_stage_event(plan);
  const std::vector<Pass> passes = choose_passes(plan, inputs);
  check(plan, inputs);
  if (plan.needs.symbols || plan.needs.stacks) plan.locations = profile::LocationDetail::Address;
  Profile profile = build({.attributes = plan.attributes,
                           .cost = plan.cost,
                           .metrics = plan.metrics,
                           .sums_samples = plan.sums_samples,
                           .locations = plan.locations,
                           .stacks = plan.needs.stacks,
                           .callers = plan.needs.data_types &&
                                      std::ranges::any_of(inputs.events, &perfdata::Event::has_call_chains),
                           .max_stack = plan.max_stack,
                           .time_quantum = plan.time_quantum,
                           .symbolize = plan.needs.symbols ? plan.symbolize : profile::Symbolize::Nothing,
                           .preloads_debug_info = (plan.needs.inlined_frames && plan.inline_frames) ||
                                                  plan.needs.debug_info || plan.needs.data_types,
                           .filter = plan.filter,
                           .on_progress = plan.on_progress});
  if (plan.needs.data_types) profile.debug_need = profile::DebugNeed::Types;
  if (plan.needs.debug_info) profile.debug_need = profile::DebugNeed::Lines;
  if (!plan.needs.symbols && !plan.needs.binaries && plan.filter.dsos.empty())
    for (Profile::Source& source : profile.sources) source.coverage.excuse_all_code();
  for (const Pass& pass : passes) pass(profile, workers);
  return profile;
}

}  // namespace perfsift::query
