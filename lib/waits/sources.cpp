#include "waits/sources.h"

#include <algorithm>

namespace perfsift::waits {
namespace {

using perfdata::Event;
using perfdata::EventId;
using perfdata::EventType;
using Role = Source::Role;

// The name may go on with terms or modifiers.
bool is_tracepoint(const Event& event, std::string_view name) {
  return event.type == EventType::Tracepoint && event.name.starts_with(name) &&
         perfdata::leading_word_size(std::string_view(event.name).substr(name.size())) == 0;
}

bool is_software_switch(const Event& event) { return event.type == EventType::Software && event.config == 3; }

// Timers first. A count of cycles or instructions is near enough to time, and one of cache misses is not.
int fitness_for_running_time(const Event& event) {
  if (event.is_timer()) return 2;
  constexpr uint32_t cycles = 0;
  constexpr uint32_t instructions = 1;
  const auto counter = static_cast<uint32_t>(event.config);
  const bool is_generic = event.type == EventType::Hardware && (counter == cycles || counter == instructions);
  return is_generic || event.name.find("cycles") != std::string::npos ? 1 : 0;
}

uint64_t reach_of(const Event& event) {
  constexpr uint64_t second = 1'000'000'000;
  uint64_t step = second / 100;
  if (event.has_frequency()) {
    step = second / std::max<uint64_t>(event.period_or_frequency, 1);
  } else if (event.is_timer()) {
    step = std::min(event.period_or_frequency, 100 * second);
  }
  // A sample comes late where threads share a CPU's timer. But where the kernel is not sampled, a long way to
  // the next sample was most likely spent there.
  return event.excludes_kernel() ? step + step / 2 : 8 * step;
}

}  // namespace

bool counts_switches(const Event& event) {
  return is_software_switch(event) || is_tracepoint(event, "sched:sched_switch");
}

bool has_waits_with_stacks(const perfdata::Header& header) {
  return std::ranges::any_of(header.events, &Event::records_context_switches) &&
         std::ranges::any_of(header.events, [](const Event& event) {
           return counts_switches(event) && event.has_call_chains();
         });
}

Sources::Sources(const perfdata::Header& header, const profile::SampleFilter& filter)
    : has_switch_records(std::ranges::any_of(header.events, &Event::records_context_switches)),
      tracepoints_(header.tracing_data),
      by_event_(header.events.size()) {
  const auto find = [&](const auto& is_meant) -> const Event* {
    const auto found = std::ranges::find_if(header.events, is_meant);
    return found != header.events.end() ? &*found : nullptr;
  };
  const auto find_tracepoint = [&](std::string_view name) {
    return find([&](const Event& event) {
      return is_tracepoint(event, name) ||
             (event.type == EventType::Tracepoint && tracepoints_.name(event.config) == name);
    });
  };
  const auto field = [&](const Event* event, std::string_view name) {
    const bool has_fields =
        event != nullptr && event->type == EventType::Tracepoint && event->has(perfdata::field::raw);
    return has_fields ? tracepoints_.find_field(event->config, name) : nullptr;
  };
  const auto assign = [&](const Event* event, const Source& source) {
    if (event != nullptr) by_event_[static_cast<size_t>(event - header.events.data())] = source;
  };

  const Event* traced = find_tracepoint("sched:sched_switch");
  const Event* counted = has_switch_records ? find(is_software_switch) : nullptr;
  if (counted != nullptr && traced != nullptr && (traced->has_call_chains() || !counted->has_call_chains()))
    counted = nullptr;
  assign(traced, {Role::Switch, counted == nullptr, field(traced, "next_pid"), field(traced, "prev_state")});
  assign(counted, {Role::Switch, true});
  follows_cpus = !has_switch_records && field(traced, "next_pid") != nullptr &&
                 field(traced, "prev_state") != nullptr && !traced->starts_at_exec();

  // sched_wakeup may come from an interrupt on the woken thread's CPU, and so is second best.
  const Event* waking = find_tracepoint("sched:sched_waking");
  if (field(waking, "pid") == nullptr) waking = find_tracepoint("sched:sched_wakeup");
  if (field(waking, "pid") != nullptr) assign(waking, {Role::Waking, false, field(waking, "pid")});

  const Event* futex = find_tracepoint("syscalls:sys_enter_futex");
  if (field(futex, "uaddr") != nullptr) assign(futex, {Role::Futex, false, field(futex, "uaddr")});
  const Event* with_stack = counted != nullptr ? counted : traced;
  has_lock_addresses = with_stack != nullptr && with_stack->has_call_chains() &&
                       (has(Role::Futex) || with_stack->has(perfdata::field::regs_user));

  if (!has_switches()) assign(find(std::mem_fn(&Event::is_off_cpu_time)), {Role::OffCpuTime});
  choose_running_events(header, filter);
}

bool Sources::has(Role role) const { return std::ranges::count(by_event_, role, &Source::role) > 0; }

void Sources::choose_running_events(const perfdata::Header& header, const profile::SampleFilter& filter) {
  const auto fitness = [&](const Event& event) {
    const bool is_kept = filter.keeps_event(EventId(static_cast<size_t>(&event - header.events.data())));
    const int own = fitness_for_running_time(event);
    return std::pair(own > 0 && is_kept, own);
  };
  const Event& best = *std::ranges::max_element(header.events, {}, fitness);
  if (fitness_for_running_time(best) == 0) return;
  has_timer = best.is_timer();
  sample_reach = reach_of(best);
  // A hybrid CPU has the event once for each kind of core, which is in the upper half of its number.
  for (size_t index = 0; index < by_event_.size(); ++index)
    if (const Event& event = header.events[index];
        &event == &best || (event.type == EventType::Hardware && best.type == EventType::Hardware &&
                            event.config != best.config && (event.config ^ best.config) << 32 == 0))
      by_event_[index].role = Role::Running;
}

}  // namespace perfsift::waits
