#include "profile/collector.h"

namespace perfsift::profile {

size_t hash_value(const Detail& detail) {
  const uint64_t branch = hash_mix(detail.branch_cycles, pair_of(detail.branch_from, detail.branch_to));
  const uint64_t access = hash_mix(hash_mix(detail.weight, detail.data_source), detail.data.index());
  return hash_mix(branch + access, detail.trace.index());
}

size_t hash_value(const Trace& trace) {
  uint64_t hash = Hash<std::string>()(trace.text);
  for (const auto& [name, value] : trace.fields) hash = hash_mix(hash, Hash<std::string>()(value));
  return hash;
}

Collector::Collector(const Session& session, const LoadOptions& options, const SampleFilter& filter)
    : session_(session),
      options_(options),
      filter_(filter),
      has_accesses_(options.dimensions.weights || options.dimensions.data_addresses ||
                    options.dimensions.data_sources),
      has_traces_(options.dimensions.traces || !options.trace_fields.empty()),
      has_fine_contexts_(options.dimensions.threads || options.dimensions.cpus || options.dimensions.times ||
                         options.dimensions.cgroups),
      resolver_(session) {
  for (const perfdata::Event& event : session.header().events) events_.push_back({event});
}

void Collector::add(const Slice& slice) {
  for (const perfdata::SampleRef& ref : slice.samples)
    if (resolver_.visit(ref, slice) && filter_.keeps_time_and_cpu(resolver_.sample())) add_sample();
}

[[gnu::always_inline]] inline void Collector::add_sample() {
  const perfdata::Sample& sample = resolver_.sample();
  EventProfile& event = events_[sample.event.index()];
  event.sampled += {sample.period, 1};
  const bool is_kept = resolver_.is_task_kept_by(filter_);
  const ContextId who = is_kept ? context() : ContextId();
  const LocationId where = is_kept ? resolver_.count_sample() : LocationId();
  if (options_.dimensions.branches) {
    add_branches(who, where);
    return;
  }
  const Cost cost{options_.cost_is_weight ? std::max<uint64_t>(sample.weight, 1) : sample.period, 1};
  event.total += cost;
  if (!is_kept) return;
  const StackId frames = options_.dimensions.stacks ? stack() : StackId();
  const DetailId details = has_accesses_ || has_traces_ ? detail() : DetailId();
  if (options_.dimensions.timeline) {
    entries_.push_back({who, where, frames, details, cost, sample.time});
  } else {
    add_cost(who, where, frames, details, cost);
  }
}

inline void Collector::add_cost(ContextId context, LocationId location, StackId stack, DetailId detail,
                                Cost cost) {
  const size_t slot = has_traces_ && detail ? detail.index() : location.index();
  if (slot >= entries_.size()) entries_.resize(slot + 1);
  Entry& first = entries_[slot];
  if (!first.context) first = {context, location, stack, detail};
  const bool is_first = pair_of(first.context, first.location) == pair_of(context, location) &&
                        pair_of(first.stack, first.detail) == pair_of(stack, detail);
  (is_first ? first.cost : costs_[{pair_of(context, location), pair_of(stack, detail)}]) += cost;
}

// Without a context, they count only toward the total.
void Collector::add_branches(ContextId context, LocationId location) {
  const perfdata::Sample& sample = resolver_.sample();
  for (size_t index = 0; index < sample.branch_count(); ++index) {
    const perfdata::Branch branch = sample.branch(index);
    if (branch.from == RuntimeAddress() && branch.to == RuntimeAddress()) continue;  // an unused slot
    events_[sample.event.index()].total += {1, 1};
    if (!context) continue;
    Detail detail{.branch_from = resolver_.locate_anywhere(branch.from),
                  .branch_to = resolver_.locate_anywhere(branch.to),
                  .branch_cycles = branch.cycles()};
    if (branch.mispredicted() || branch.predicted()) detail.mispredicted = branch.mispredicted();
    add_cost(context, location, {}, details_.intern(detail), {1, 1});
  }
}

[[gnu::always_inline]] inline ContextId Collector::context() {
  const perfdata::Sample& sample = resolver_.sample();
  const Dimensions& dimensions = options_.dimensions;
  const NameId name = resolver_.task().name;
  if (!has_fine_contexts_ && name && last_context_ && contexts_[last_context_].comm == name &&
      contexts_[last_context_].event == sample.event) [[likely]]
    return last_context_;
  ContextKey key{sample.event, name};
  if (dimensions.threads || !key.comm) {
    key.task = resolver_.task().task;
    key.pid = sample.pid;
    key.tid = sample.tid;
  }
  if (dimensions.cpus) key.cpu = sample.cpu;
  if (dimensions.times) key.time = sample.time - sample.time % options_.time_quantum;
  if (dimensions.cgroups) key.cgroup = sample.cgroup;
  if (!last_context_ || contexts_[last_context_] != key) last_context_ = contexts_.intern(key);
  return last_context_;
}

// Samples that follow each other share most of their outer frames, which then need no lookup.
StackId Collector::stack() {
  const std::span<const Sighting> frames = resolver_.stack(options_.max_stack);
  const auto from_outside = [&](size_t depth) -> const Sighting& {
    return frames[frames.size() - 1 - depth];
  };
  size_t depth = 0;
  while (depth < std::min(frames.size(), last_stack_.size()) &&
         last_stack_[depth].first == from_outside(depth))
    ++depth;
  last_stack_.resize(frames.size());
  StackId stack = depth > 0 ? last_stack_[depth - 1].second : StackId();
  for (; depth < frames.size(); ++depth) {
    const LocationId location = resolver_.locate(from_outside(depth));
    const StackId callee = callees_.find_or_add(stack, location.index(), StackId(stacks_.size()));
    if (callee.index() == stacks_.size()) stacks_.push_back({location, stack});
    stack = callee;
    last_stack_[depth] = {from_outside(depth), stack};
  }
  return stack;
}

DetailId Collector::detail() {
  const perfdata::Sample& sample = resolver_.sample();
  const Dimensions& dimensions = options_.dimensions;
  // Traces alone need no table of details: finish() makes one for each.
  if (!has_accesses_) return DetailId(trace().index());
  Detail detail;
  if (dimensions.weights) {
    detail.weight = sample.weight;
    detail.instruction_latency = sample.instruction_latency;
  }
  if (dimensions.data_addresses) detail.data = resolver_.locate_anywhere(sample.data_address);
  if (dimensions.data_sources) detail.data_source = sample.data_source;
  if (has_traces_) detail.trace = trace();
  return details_.intern(detail);
}

TraceId Collector::trace() {
  if (!resolver_.has_trace()) return traces_.intern({});
  const std::string_view raw = as_text(resolver_.sample().raw);
  if (const TraceId* known = traces_by_raw_.find(raw)) return *known;
  Trace trace{options_.dimensions.traces ? resolver_.trace_text() : ""};
  for (const std::string& name : options_.trace_fields)
    if (std::optional<std::string> value =
            resolver_.trace_field(std::string_view(name).substr(name.rfind('.') + 1)))
      trace.fields.emplace_back(name, *std::move(value));
  return traces_by_raw_.add(raw, traces_.intern(std::move(trace)));
}

Profile Collector::finish() {
  const Machine& machine = session_.machine();
  Profile profile{.events = std::move(events_),
                  .locations = resolver_.locations(),
                  .stacks = std::move(stacks_),
                  .details = std::move(details_).values(),
                  .traces = std::move(traces_).values()};
  if (!has_accesses_) {
    profile.details.reserve(profile.traces.size());
    for (size_t index = 0; index < profile.traces.size(); ++index)
      profile.details.push_back({.trace = TraceId(index)});
  }
  for (const ContextKey& key : contexts_.values()) {
    Context& context = profile.contexts.emplace_back(Context{
        .event = key.event, .comm = machine.name_of(key.comm, key.tid), .cpu = key.cpu, .time = key.time});
    if (options_.dimensions.cgroups) context.cgroup = machine.cgroup_path(key.cgroup);
    if (!options_.dimensions.threads) continue;
    context.pid = key.pid;
    context.tid = key.tid;
    context.thread_name = machine.name_of(machine.last_name(key.task), key.tid);
    context.process_name = machine.name_of(machine.last_name(machine.main_thread(key.task)), key.pid);
  }
  std::erase_if(entries_, [](const Entry& entry) { return !entry.context; });
  profile.entries = std::move(entries_);
  profile.entries.reserve(profile.entries.size() + costs_.size());
  for (const auto& [key, cost] : std::exchange(costs_, {}))
    profile.entries.push_back({ContextId(key.first >> 32), LocationId(key.first), StackId(key.second >> 32),
                               DetailId(key.second), cost});
  return profile;
}

}  // namespace perfsift::profile
