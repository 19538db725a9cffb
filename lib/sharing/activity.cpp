#include "sharing/activity.h"

#include <algorithm>

#include "base/radix_sort.h"
#include "sharing/touches.h"

namespace perfsift::sharing {
namespace {

// A timer counts a thread's own time on a CPU, so two threads that share one, or hand work back and forth,
// take two periods from sample to sample. Other events come when they will.
uint64_t longest_gap_while_running(const perfdata::Event& event, std::span<const uint64_t> times) {
  if (event.is_timer()) {
    const uint64_t period = event.has_frequency()
                                ? 1'000'000'000 / std::max<uint64_t>(event.period_or_frequency, 1)
                                : event.period_or_frequency;
    return period + period / 4;
  }
  std::vector<uint64_t> gaps;
  gaps.reserve(times.size());
  for (size_t next = 1; next < times.size(); ++next) gaps.push_back(times[next] - times[next - 1]);
  return 3 * median_gap(gaps);
}

}  // namespace

Activity::Activity(const profile::Profile& profile, const Workers& workers) {
  const SampleColumns columns(profile);
  for (size_t entry = 0; entry < profile.entries.size(); ++entry)
    threads_[{profile.entries[entry].event, columns.tid(entry)}].times.push_back(columns.time(entry));
  std::vector<std::pair<profile::EventId, ThreadTimes*>> all;
  all.reserve(threads_.size());
  for (auto& [owner, thread] : threads_) all.emplace_back(owner.first, &thread);
  workers.for_each(all.size(), [&](size_t index, unsigned) {
    const auto [event, thread] = all[index];
    radix_sort(thread->times, std::identity());
    thread->running_gap = longest_gap_while_running(profile[event].event, thread->times);
  });
}

Activity::Stretch Activity::at(profile::EventId event, int32_t tid, uint64_t time) const {
  using enum Stretch::State;
  constexpr uint64_t running_gaps_while_around = 4;
  const ThreadTimes& thread = threads_.at({event, tid});
  const auto next = std::ranges::upper_bound(thread.times, time);
  if (next == thread.times.end()) return {Away, UINT64_MAX};
  if (next == thread.times.begin()) return {Away, *next};
  const uint64_t gap = *next - next[-1];
  if (gap <= thread.running_gap) return {Running, *next};
  return {gap / running_gaps_while_around <= thread.running_gap ? Around : Away, *next};
}

uint64_t Activity::running_gap(profile::EventId event) const {
  std::pair<size_t, uint64_t> busiest;
  for (const auto& [owner, thread] : threads_)
    if (owner.first == event) busiest = std::max(busiest, {thread.times.size(), thread.running_gap});
  return busiest.second;
}

uint64_t median_gap(std::vector<uint64_t>& gaps) {
  if (gaps.empty()) return 0;
  const auto middle = gaps.begin() + (std::ssize(gaps) - 1) / 2;
  std::ranges::nth_element(gaps, middle);
  return *middle;
}

}  // namespace perfsift::sharing
