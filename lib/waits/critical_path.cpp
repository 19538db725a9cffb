#include "waits/critical_path.h"

#include <algorithm>
#include <tuple>

namespace perfsift::waits {
namespace {

// Lost records could make threads seem to have woken each other in a circle.
constexpr size_t most_moves_at_one_time = 64;

auto members_of(const Stretch& stretch) {
  return std::tie(stretch.prototype, stretch.state, stretch.wait, stretch.waker.kind, stretch.waker.thread,
                  stretch.waker.task, stretch.parallelism, stretch.lock, stretch.located_lock);
}

}  // namespace

bool CriticalPath::Activity::operator==(const Activity& other) const {
  return members_of(stretch) == members_of(other.stretch);
}

size_t CriticalPath::Activity::hash() const {
  const uint64_t small = uint64_t{stretch.parallelism} << 8 | static_cast<uint8_t>(stretch.state);
  return hash_mix(hash_mix(hash_mix(small, stretch.prototype.packed()), stretch.waker.task),
                  stretch.lock.value);
}

void CriticalPath::add(const Stretch& stretch) {
  if (stretch.thread.index() >= histories_.size()) histories_.resize(stretch.thread.index() + 1);
  History& history = histories_[stretch.thread.index()];
  history.steps.push_back({static_cast<uint32_t>(stretch.from >> 32), static_cast<uint32_t>(stretch.from),
                           activities_.intern({stretch})});
  history.end = std::max(history.end, stretch.until);
}

void CriticalPath::settle(const std::vector<Thread>& threads, ThreadId first, ThreadId job) {
  first_ = first;
  job_ = job;
  histories_.resize(threads.size());
  for (size_t index = 0; index < threads.size(); ++index) {
    History& history = histories_[index];
    // Running time comes late, with its sample.
    std::ranges::stable_sort(history.steps, {}, &Step::from);
    history.parent = threads[index].parent;
    history.is_of_job = threads[index].pid == threads[job.index()].pid ||
                        (history.parent && histories_[history.parent.index()].is_of_job);
  }
  if (const std::vector<Step>& steps = histories_[first.index()].steps; !steps.empty())
    start_ = steps.front().from();
}

bool CriticalPath::lives_before(ThreadId thread, uint64_t time) const {
  if (!thread) return false;
  const History& history = histories_[thread.index()];
  return !history.steps.empty() && history.steps.front().from() < time;
}

Stretch CriticalPath::stretch_before(ThreadId thread, uint64_t time) const {
  const History& history = histories_[thread.index()];
  const auto next = std::ranges::lower_bound(history.steps, time, {}, &Step::from);
  Stretch stretch = activities_[next[-1].activity].stretch;
  stretch.thread = thread;
  stretch.from = next[-1].from();
  stretch.until = time;
  return stretch;
}

void CriticalPath::walk(perfdata::TimeSpan span, FunctionRef<void(const Stretch&)> emit) const {
  const History& job = histories_[job_.index()];
  if (job.steps.empty()) return;
  const uint64_t start = std::max(span.first, start_);
  uint64_t time = std::min(span.last, job.end);
  ThreadId thread = job_;
  std::optional<Stretch> job_waiting;  // while the path is outside the job
  size_t moves = 0;
  const auto take = [&](Stretch stretch, uint64_t from) {
    stretch.from = std::max(from, start);
    stretch.until = std::exchange(time, stretch.from);
    emit(stretch);
    moves = 0;
  };

  while (time > start) {
    const History& history = histories_[thread.index()];
    if (history.is_of_job) job_waiting.reset();
    if (job_waiting && time <= job_waiting->from) {
      thread = std::exchange(job_waiting, std::nullopt)->thread;
      continue;
    }
    if (!lives_before(thread, time)) {
      if (lives_before(history.parent, time)) {
        thread = history.parent;
      } else if (job_waiting) {
        take(*job_waiting, job_waiting->from);
      } else {
        thread = job_thread_before(time);
      }
      continue;
    }

    const Stretch stretch = stretch_before(thread, time);
    const uint64_t from = std::max(stretch.from, job_waiting ? job_waiting->from : 0);
    const ThreadId waker = stretch.state == State::Sleeping ? stretch.waker.thread : ThreadId();
    if (lives_before(waker, time) && moves++ < most_moves_at_one_time) {
      // A waker's records may end a little before its last wake-up.
      if (const uint64_t end = histories_[waker.index()].end; end < time) take(stretch, std::max(end, from));
      if (time == from) continue;
      if (!job_waiting) job_waiting = stretch;
      thread = waker;
    } else if (job_waiting && is_blocked(stretch.state) && stretch.from <= job_waiting->from) {
      take(*job_waiting, job_waiting->from);  // the outsider was merely idle
    } else {
      take(stretch, from);
    }
  }
}

}  // namespace perfsift::waits
