#include "waits/thread_events.h"

#include <bit>

#include "isa/arch.h"
#include "isa/stack_convention.h"
#include "profile/task_attributes.h"

namespace perfsift::waits {
namespace {

using perfdata::RecordType;
using EventKind = ThreadEvent::Kind;

// Every tracepoint's data start with a type, these flags, a count, and the id of the running thread.
constexpr size_t trace_flags_at = 2;
constexpr size_t trace_tid_at = 4;
constexpr size_t trace_header_size = 8;
constexpr uint8_t in_hard_interrupt = 0x08 | 0x40;
constexpr uint8_t in_soft_interrupt = 0x10;

// Linux 4.14 renumbered some of these bits. These masks work before and after that.
State state_after(uint64_t previous_state) {
  constexpr uint64_t any_wait = 0xff;
  constexpr uint64_t uninterruptible = 0x02;
  constexpr uint64_t ended = 0x30;
  constexpr uint64_t only_idle = 0x400;
  if ((previous_state & any_wait) == 0) return State::Runnable;
  if ((previous_state & ended) != 0) return State::Unknown;
  return (previous_state & (uninterruptible | only_idle)) == uninterruptible ? State::Disk : State::Sleeping;
}

// TraceField::number_in() for a thread's id, a state or an address, without the cost of its generality.
uint64_t number_of(const perfdata::TraceField& field, Bytes raw, std::endian order) {
  if (size_t{field.offset} + field.size > raw.size()) return 0;
  if (field.size == 8) return load<uint64_t>(&raw[field.offset], order);
  return field.size == 4 ? load<uint32_t>(&raw[field.offset], order) : 0;
}

void set_direction(ThreadEvent& event, uint16_t misc) {
  event.kind = (misc & perfdata::misc::switch_out) != 0 ? EventKind::SwitchOut : EventKind::SwitchIn;
  event.state = (misc & perfdata::misc::switch_preempt) != 0 ? State::Runnable : State::Sleeping;
}

// The scanner has checked that the record has room for the stamp of `of`.
void read_switch_record(const perfdata::Record& record, const perfdata::Event& of, std::endian order,
                        ThreadEvent& event) {
  namespace field = perfdata::field;
  set_direction(event, record.misc);
  const Bytes stamp = record.body.last(stamp_size(of));
  if (stamp.empty() || !of.has(field::tid)) return;
  event.pid = load<int32_t>(stamp.data(), order);
  event.tid = load<int32_t>(&stamp[4], order);
  if (of.has(field::cpu))
    event.cpu = load<int32_t>(&stamp[stamp.size() - (of.has(field::identifier) ? 16 : 8)], order);
}

}  // namespace

ThreadEventReader::ThreadEventReader(const profile::Session& session, const Sources& sources, Wants wants,
                                     profile::PrototypeTable& prototypes)
    : session_(session),
      sources_(sources),
      wants_(wants),
      order_(session.header().byte_order),
      prototypes_(prototypes),
      resolver_(prototypes.resolver()),
      clues_(resolver_) {}

std::vector<ThreadEvent> ThreadEventReader::read(const profile::Slice& slice) {
  std::vector<ThreadEvent> events;
  events.reserve(slice.samples.size() + slice.changes.size());
  auto change = slice.changes.begin();
  for (const perfdata::SampleRef& ref : slice.samples) {
    if (ref.event && (!is_wanted(sources_[ref.event]) || !resolver_.visit(ref, slice))) continue;
    for (; change != slice.changes.end() && change->moment < ref.moment; ++change)
      read_change(*change, events);
    ThreadEvent& event = events.emplace_back();
    event.moment = ref.moment;
    if (ref.event) {
      read_sample(sources_[ref.event], event);
    } else {
      read_switch_record(perfdata::record_at(ref.record, order_), session_.header()[ref.sampler], order_,
                         event);
    }
  }
  for (; change != slice.changes.end(); ++change) read_change(*change, events);
  return events;
}

bool ThreadEventReader::is_wanted(const Source& source) const {
  if (source.role == Source::Role::Running) return true;
  if (source.role == Source::Role::Switch) return wants_.waiting_stacks || sources_.follows_cpus;
  return source.role != Source::Role::None && wants_.waiting_stacks;
}

void ThreadEventReader::read_change(const perfdata::Change& change, std::vector<ThreadEvent>& events) const {
  namespace misc = perfdata::misc;
  const auto [pid, tid] = task_of(change);
  ThreadEvent event{.moment = change.moment, .pid = pid, .tid = tid, .cpu = change.stamp.cpu};
  const auto has = [&](uint16_t flag) { return (change.stamp.misc & flag) != 0; };
  // Without a time, perf has made it up to describe what was there before the recording.
  const bool is_made_up = change.stamp.time == 0;
  if (std::holds_alternative<perfdata::ContextSwitch>(change.what)) {
    set_direction(event, change.stamp.misc);
  } else if (const auto* comm = std::get_if<perfdata::Comm>(&change.what)) {
    if (is_made_up && comm->name != "perf-exec") return;
    event.kind = is_made_up ? EventKind::Launch : has(misc::comm_exec) ? EventKind::Exec : EventKind::Rename;
  } else if (const auto* edge = std::get_if<perfdata::TaskEdge>(&change.what);
             edge != nullptr && !is_made_up) {
    const bool is_fork = change.type == RecordType::Fork;
    event.kind = is_fork ? EventKind::Fork : EventKind::Exit;
    event.other = is_fork ? edge->parent_tid : edge->parent_pid;
    event.number =
        profile::task_readers::task_number(session_.machine().state_at(pid, tid, change.moment).task, tid);
  } else if (change.type == RecordType::Lost) {
    event.kind = EventKind::Loss;
  } else {
    return;
  }
  events.push_back(event);
}

void ThreadEventReader::read_sample(const Source& source, ThreadEvent& event) {
  const perfdata::Sample& sample = resolver_.sample();
  event.pid = sample.pid;
  event.tid = event.kernel_tid = sample.tid;
  event.cpu = sample.cpu;
  event.number = sample.period;
  if (source.subject != nullptr) {
    event.number = number_of(*source.subject, sample.raw, order_);
    event.other = static_cast<int32_t>(event.number);
    if (sample.raw.size() >= trace_header_size)
      event.kernel_tid = load<int32_t>(&sample.raw[trace_tid_at], order_);
  }
  switch (source.role) {
    case Source::Role::Switch: read_switch(source, event); break;
    case Source::Role::Waking: read_waking(event); break;
    case Source::Role::Futex: event.kind = EventKind::Futex; break;
    case Source::Role::OffCpuTime:
      event.kind = EventKind::OffCpuTime;
      event.wait = clues_.at_switch().wait;
      event.prototype = prototypes_.of_sample();
      break;
    default:
      if (wants_.running_stacks && sample.tid != 0) event.prototype = prototypes_.of_sample();
  }
}

void ThreadEventReader::read_switch(const Source& source, ThreadEvent& event) {
  const perfdata::Sample& sample = resolver_.sample();
  event.kind = EventKind::Leaving;
  event.number = 0;
  if (source.state != nullptr) event.state = state_after(number_of(*source.state, sample.raw, order_));
  if (!source.gives_stack || !wants_.waiting_stacks || sample.tid <= 0) return;
  const StackClues::AtSwitch clues =
      session_.header()[sample.event].has_call_chains() ? clues_.at_switch() : StackClues::AtSwitch();
  event.wait = clues.wait;
  event.prototype = prototypes_.of_sample(clues.scheduler_frames);
  event.has_prototype = true;
  if (clues.wait == Wait::Futex) event.number = system_call_argument();
}

void ThreadEventReader::read_waking(ThreadEvent& event) {
  const perfdata::Sample& sample = resolver_.sample();
  event.kind = EventKind::Waking;
  event.number = profile::task_readers::read_thread(resolver_.view());
  const uint8_t flags = sample.raw.size() >= trace_header_size ? sample.raw[trace_flags_at] : 0;
  if ((flags & (in_hard_interrupt | in_soft_interrupt)) != 0) event.waker = clues_.in_interrupt();
  if (event.waker == Waker::Kind::Thread && ((flags & in_hard_interrupt) != 0 || event.kernel_tid == 0))
    event.waker = Waker::Kind::Interrupt;
}

uint64_t ThreadEventReader::system_call_argument() const {
  const perfdata::Sample& sample = resolver_.sample();
  const isa::Arch* arch = session_.arch();
  if (arch != nullptr) arch = arch->for_register_abi(sample.user_registers.abi);
  if (!has(arch, isa::Capability::Unwinding) || !arch->unwinding->system_call_argument) return 0;
  return perfdata::register_value(sample.user_registers.values,
                                  session_.header()[sample.event].user_register_mask,
                                  *arch->unwinding->system_call_argument)
      .value_or(0);
}

}  // namespace perfsift::waits
