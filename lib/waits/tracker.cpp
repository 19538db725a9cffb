#include "waits/tracker.h"

#include <algorithm>
#include <ranges>

namespace perfsift::waits {
namespace {

// Where a wake-up was not recorded, an event counts as its cause if the thread ran this soon after it.
constexpr uint64_t longest_delay = 50'000'000;
// The same for a wait that may have timed out. An exiting process gets a tenth of its running time on top,
// since one that ran longer has more to free.
constexpr uint64_t longest_delay_with_timeout = 10'000'000;
// How long before its switch a thread may have been woken.
constexpr uint64_t longest_way_to_sleep = 50'000;
constexpr size_t most_recent_exits = 64;
constexpr size_t most_unsampled_stretches = 4096;

// The kernel's own state is no more than "interruptible or not", and a switch record lacks even that.
State blocked_state(State recorded, Wait wait) {
  if (wait == Wait::Disk || wait == Wait::PageFault) return State::Disk;
  return wait == Wait::Unknown ? recorded : State::Sleeping;
}

bool counts_as_running(const Thread& thread) { return thread.state == State::Running && !thread.has_exited; }

}  // namespace

Tracker::Tracker(const Sources& sources, Options options, profile::StageOutput& output,
                 std::function<void(const Stretch&)> emit)
    : sources_(sources), options_(options), output_(output), emit_(std::move(emit)) {}

void Tracker::follow(const ThreadEvent& event) {
  using enum ThreadEvent::Kind;
  if (event.kind == OffCpuTime) {
    on_off_cpu_time(event);
    return;
  }
  moment_ = std::max(moment_, event.moment);
  switch (event.kind) {
    case Leaving: on_leaving(event); break;
    case Waking: on_waking(event); break;
    case Fork: on_fork(event); break;
    case Loss: on_loss(event.cpu); break;
    case Launch: launched_tid_ = event.tid; break;
    case Rename:
      if (const ThreadId id = find(event.tid)) (*this)[id].without_stack.reset();
      break;
    default:
      Thread* thread = thread_of(event);
      if (thread == nullptr) break;
      if (event.kind == Sample) on_sample(*thread, event);
      if (event.kind == SwitchOut) switch_out(*thread, *event.state);
      if (event.kind == SwitchIn) switch_in(*thread, event.cpu);
      if (event.kind == Futex) thread->last_futex = RuntimeAddress(event.number);
      if (event.kind == Exit) on_exit(*thread, event);
      if (event.kind == Exec) on_exec(*thread);
  }
  cpus_[event.cpu].last_time = now();
}

void Tracker::finish(bool has_lost_end) {
  if (has_lost_end) on_loss(-1);
  const bool has_ended = command_ && (*this)[command_].has_exited;
  if (!has_ended && running_count_ == 0 && !sources_.follows_cpus && options_.emits_waiting)
    doubts_.open_waits = static_cast<size_t>(std::ranges::count_if(
        threads_, [](const Thread& thread) { return !thread.has_exited && is_blocked(thread.state); }));
  for (Thread& thread : threads_)
    if (!thread.has_exited) end_life(thread);
}

ThreadId Tracker::find(int32_t tid) const {
  const auto found = by_tid_.find(tid);
  return found != by_tid_.end() ? found->second : ThreadId();
}

perfdata::Stamp Tracker::stamp_of(const Thread& thread) const {
  return {.pid = thread.pid, .tid = thread.tid, .cpu = thread.cpu, .time = now()};
}

int32_t Tracker::tid_of(int32_t kernel_tid) const {
  if (tids_by_kernel_tid_.empty()) return kernel_tid;
  const auto found = tids_by_kernel_tid_.find(kernel_tid);
  return found != tids_by_kernel_tid_.end() ? found->second : 0;
}

Thread& Tracker::start_thread(int32_t tid, State state) {
  by_tid_[tid] = ThreadId(threads_.size());
  if (state == State::Running) ++running_count_;
  return threads_.emplace_back(Thread{.tid = tid, .state = state, .since = now()});
}

// Null for the idle task, and for a thread without ids that has not been seen before.
Thread* Tracker::thread_of(const ThreadEvent& event) {
  const int32_t tid = tid_of(event);
  if (tid <= 0) return nullptr;
  const ThreadId id = find(tid);
  if (!id && event.tid == -1) return nullptr;
  Thread& thread = id ? (*this)[id] : start_thread(tid, State::Running);
  if (thread.pid == -1) thread.pid = event.pid;
  if (thread.cpu == -1) thread.cpu = event.cpu;
  return &thread;
}

void Tracker::on_sample(Thread& thread, const ThreadEvent& event) {
  // Only after a loss does a sample prove a change. Otherwise it has come in the middle of a switch.
  const bool is_running = thread.state == State::Running || thread.in_doubt_since != Thread::never;
  if (is_running && sources_.has_switches()) change_state(thread, State::Running, now());
  if (!options_.emits_running) return;
  if (options_.trusts_periods) {
    emit(thread, {.from = now() - std::min(event.number, now()), .until = now(), .state = State::Running},
         event.prototype);
    return;
  }
  release_running(thread, sources_.sample_reach);
  release_running(thread, 0, event.prototype);
}

void Tracker::on_leaving(const ThreadEvent& event) {
  if (event.tid > 0 && event.kernel_tid != event.tid) tids_by_kernel_tid_[event.kernel_tid] = event.tid;
  Thread* thread = thread_of(event);
  if (thread != nullptr) {
    Reason& reason = thread->next_reason;
    if (event.state) reason.state = event.state;
    if (event.has_prototype) {
      reason.prototype = event.prototype;
      reason.wait = event.wait;
      if (event.wait == Wait::Futex)
        reason.lock = event.number != 0 ? RuntimeAddress(event.number) : thread->last_futex;
    }
    // The record of its last switch may be without its id.
    if (sources_.follows_cpus || event.state == State::Unknown) switch_out(*thread, State::Sleeping);
  }
  if (!sources_.follows_cpus) return;

  Cpu& cpu = cpus_[event.cpu];
  const ThreadId leaving = thread != nullptr ? id_of(*thread) : ThreadId();
  ++doubts_.switches;
  if (std::exchange(cpu.has_switched, true) && cpu.thread != leaving) {
    ++doubts_.unannounced_switches;
    if (Thread* expected = cpu.thread ? &(*this)[cpu.thread] : nullptr;
        expected != nullptr && counts_as_running(*expected) && expected->cpu == event.cpu)
      change_state(*expected, State::Unknown, expected->since);
  }
  cpu.thread = {};
  if (const int32_t tid = tid_of(event.other); tid > 0) {
    const ThreadId known = find(tid);
    Thread& next = known ? (*this)[known] : start_thread(tid, State::Running);
    switch_in(next, event.cpu);
    cpu.thread = id_of(next);
  }
}

void Tracker::on_waking(const ThreadEvent& event) {
  const ThreadId woken = find(tid_of(event.other));
  if (!woken) return;
  Waker waker{event.waker};
  if (waker.kind == Waker::Kind::Thread) {
    waker.thread = find(tid_of(event));
    waker.task = waker.thread && (*this)[waker.thread].has_exited ? (*this)[waker.thread].task : event.number;
    if (static_cast<int32_t>(waker.task) <= 0) waker = {Waker::Kind::Unknown};
  }
  Thread& thread = (*this)[woken];
  if (is_blocked(thread.state)) {
    change_state(thread, State::Runnable, now(), waker);
  } else if (thread.state == State::Running) {
    thread.early_waker = waker;
    thread.early_waking_time = now();
  }
}

void Tracker::on_off_cpu_time(const ThreadEvent& event) {
  // perf appends its sums of short waits with made-up times. Only their lengths count, so all end at
  // appended_time.
  const uint64_t until = std::max(std::min(event.moment.time, perfdata::appended_time), event.number);
  if (options_.emits_waiting)
    emit_({.from = until - event.number,
           .until = until,
           .prototype = event.prototype,
           .state = blocked_state(State::Sleeping, event.wait),
           .wait = event.wait,
           .waker = {Waker::Kind::Unknown}});
}

void Tracker::on_fork(const ThreadEvent& event) {
  if (event.tid <= 0) return;
  // The exit of the last thread with this id was lost.
  if (const ThreadId earlier = find(event.tid); earlier && !(*this)[earlier].has_exited) {
    (*this)[earlier].in_doubt_since = (*this)[earlier].since;
    end_life((*this)[earlier]);
  }
  const ThreadId parent = find(event.other);
  Thread& child = start_thread(event.tid, State::Runnable);
  child.pid = event.pid;
  child.cpu = event.cpu;
  child.parent = parent;
}

void Tracker::on_exit(Thread& thread, const ThreadEvent& event) {
  if (thread.has_exited) return;
  if (thread.state != State::Running) thread.in_doubt_since = thread.since;
  thread.parent_pid = event.other;
  thread.task = event.number;
  end_life(thread);
  if (recent_exits_.size() == most_recent_exits) recent_exits_.pop_front();
  recent_exits_.emplace_back(now(), id_of(thread));
}

void Tracker::on_exec(Thread& thread) {
  // What has run so far was the old program, with the name that the thread had a moment ago.
  const perfdata::Moment moment = moment_;
  --moment_.sequence;
  if (thread.has_exited) {
    // Another thread has called exec, and takes over the id of the first one.
    for (Thread& other : threads_)
      if (other.pid == thread.pid && !other.has_exited) end_life(other);
    thread.state = State::Unknown;
    thread.has_exited = false;
  }
  change_state(thread, State::Running, now());
  release_running(thread, 0);
  moment_ = moment;
  thread.without_stack.reset();
  if (!command_ && (thread.tid == launched_tid_ || (launched_tid_ == 0 && !thread.parent)))
    command_ = id_of(thread);
}

// Since the last record of that CPU, any thread may have run on it, unless it was running on another.
void Tracker::on_loss(int32_t cpu) {
  const uint64_t start = cpu >= 0 ? cpus_[cpu].last_time : 0;
  for (Thread& thread : threads_)
    if (!thread.has_exited && (thread.state != State::Running || cpu < 0 || thread.cpu == cpu))
      thread.in_doubt_since = std::min(thread.in_doubt_since, std::max(thread.since, start));
}

void Tracker::switch_out(Thread& thread, State state) {
  Reason reason = std::exchange(thread.next_reason, {});
  state = reason.state.value_or(state);
  if (thread.has_exited && thread.state == State::Unknown) return;
  if (thread.state != State::Running) thread.in_doubt_since = thread.since;
  if (is_blocked(state)) state = blocked_state(state, reason.wait);
  change_state(thread, state, now());
  if (state == State::Unknown) thread.has_exited = true;
  if (thread.has_exited) release_running(thread, 0);
  if (options_.locates_locks) reason.located_lock = output_.locate(reason.lock, stamp_of(thread), moment_);
  thread.reason = reason;
}

void Tracker::switch_in(Thread& thread, int32_t cpu) {
  if (thread.state == State::Running) thread.in_doubt_since = thread.since;
  if (is_blocked(thread.state)) explain_waking(thread);
  change_state(thread, State::Running, now(),
               {thread.reason.wait == Wait::Timer ? Waker::Kind::Timer : Waker::Kind::Unknown});
  if (std::exchange(thread.cpu, cpu) != cpu) thread.without_stack.reset();
  thread.next_reason = {};
  thread.early_waking_time = 0;
}

// For a thread that runs again, although no wake-up was seen during its wait.
void Tracker::explain_waking(Thread& thread) {
  if (!sources_.has(Source::Role::Waking) || thread.in_doubt_since != Thread::never ||
      thread.reason.wait == Wait::Timer)
    return;
  if (thread.since - thread.early_waking_time < longest_way_to_sleep &&
      now() - thread.since < longest_delay) {
    change_state(thread, State::Runnable, thread.since, thread.early_waker);
  } else if (const ThreadId exited = exit_that_woke(thread)) {
    const Thread& waker = (*this)[exited];
    change_state(thread, State::Runnable, std::clamp(waker.since, thread.since, now()),
                 {Waker::Kind::Thread, exited, waker.task});
  }
}

// The recording of a thread stops before that thread closes its files, and wakes those who wait for its end.
ThreadId Tracker::exit_that_woke(const Thread& thread) const {
  const Wait wait = thread.reason.wait;
  if (thread.state != State::Sleeping) return {};
  for (const auto& [time, id] : recent_exits_ | std::views::reverse) {
    if (time < thread.since || (wait != Wait::Child && now() - time > longest_delay)) break;
    const Thread& exited = threads_[id.index()];
    const bool may_time_out = wait == Wait::Poll || wait == Wait::Futex || wait == Wait::Unknown;
    const bool is_sibling = exited.pid == thread.pid;
    if (may_time_out &&
        now() - time > longest_delay_with_timeout + (is_sibling ? 0 : exited.running_time / 10))
      continue;
    const bool is_child = !is_sibling && exited.parent_pid == thread.pid;
    if (is_sibling ? wait == Wait::Futex || wait == Wait::Unknown
                   : wait == Wait::Pipe || wait == Wait::Socket ||
                         (is_child && (wait == Wait::Child || wait == Wait::Poll || wait == Wait::Unknown)))
      return id;
  }
  return {};
}

void Tracker::change_state(Thread& thread, State state, uint64_t time, Waker waker) {
  const uint64_t certain_until =
      thread.state == State::Unknown ? thread.since : std::clamp(thread.in_doubt_since, thread.since, time);
  const bool is_certain = certain_until == time;
  if (sources_.has_switches()) {
    doubts_.all_time += time - thread.since;
    doubts_.unknown_time += time - certain_until;
    if (thread.state == State::Running) {
      thread.running_time += certain_until - thread.since;
      hold_running(thread, certain_until);
    } else if (options_.emits_waiting) {
      Stretch stretch{.from = thread.since, .until = certain_until, .state = thread.state};
      if (is_blocked(thread.state)) {
        stretch.wait = thread.reason.wait;
        stretch.waker = is_certain ? waker : Waker{Waker::Kind::Unknown};
        stretch.lock = thread.reason.lock;
        stretch.located_lock = thread.reason.located_lock;
      }
      emit(thread, stretch, thread.reason.prototype);
    }
    if (!is_certain && options_.emits_waiting) emit(thread, {.from = certain_until, .until = time}, {});
  }
  if (!is_certain) thread.reason = {};
  if (counts_as_running(thread)) --running_count_;
  thread.state = state;
  if (counts_as_running(thread)) ++running_count_;
  thread.since = time;
  thread.in_doubt_since = Thread::never;
}

void Tracker::end_life(Thread& thread) {
  change_state(thread, State::Running, now());
  release_running(thread, 0);
  thread.unsampled = std::vector<perfdata::TimeSpan>();
  --running_count_;
  thread.has_exited = true;
}

void Tracker::hold_running(Thread& thread, uint64_t until) {
  if (!options_.emits_running || options_.trusts_periods || until == thread.since) return;
  if (sources_.sample_reach == 0) {
    emit(thread, {.from = thread.since, .until = until, .state = State::Running}, {});
    return;
  }
  if (thread.unsampled.size() == most_unsampled_stretches) release_running(thread, thread.unsampled_time / 2);
  thread.unsampled.push_back({thread.since, until});
  thread.unsampled_time += until - thread.since;
}

// Emits the oldest of the time that is held back, until `kept_time` is left.
void Tracker::release_running(Thread& thread, uint64_t kept_time, std::optional<Prototype> prototype) {
  auto span = thread.unsampled.begin();
  while (thread.unsampled_time > kept_time) {
    const uint64_t length = std::min(span->last - span->first, thread.unsampled_time - kept_time);
    emit(thread, {.from = span->first, .until = span->first + length, .state = State::Running}, prototype);
    thread.unsampled_time -= length;
    span->first += length;
    if (span->first == span->last) ++span;
  }
  thread.unsampled.erase(thread.unsampled.begin(), span);
}

void Tracker::emit(Thread& thread, Stretch stretch, std::optional<Prototype> prototype) {
  if (stretch.from == stretch.until) return;
  if (!prototype && !thread.without_stack)
    thread.without_stack = output_.prototype_without_stack(stamp_of(thread), moment_);
  stretch.thread = id_of(thread);
  stretch.prototype = prototype ? *prototype : *thread.without_stack;
  stretch.parallelism = std::max(running_count_, 1U);
  emit_(stretch);
}

}  // namespace perfsift::waits
