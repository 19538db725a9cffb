#include "perfdata/time_queue.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace perfsift::perfdata {
namespace {

template <class Item>
void push_in_order(std::vector<Item>& heap, Item item, Moment Item::*moment) {
  heap.push_back(std::move(item));
  std::ranges::push_heap(heap, std::greater(), moment);
}

template <class Item>
Item pop_earliest(std::vector<Item>& heap, Moment Item::*moment) {
  std::ranges::pop_heap(heap, std::greater(), moment);
  Item earliest = std::move(heap.back());
  heap.pop_back();
  return earliest;
}

bool reaches(const SortedRun& run, Moment moment) {
  return Moment{run.last_time, run.start.sequence} >= moment;
}

}  // namespace

void TimeQueue::push_lone_sample(Bytes record, const Block& block, uint64_t time, EventId counted_event,
                                 uint64_t increase) {
  close_run();
  open_ = {{time, sequence_++}, time, record, block, work_of(record), counted_event, increase};
  close_run();
}

void TimeQueue::push_change(Change change, uint64_t time) {
  close_run();
  change.moment = {time, sequence_++};
  push_in_order(changes_, {change.moment, std::make_unique<Change>(std::move(change))},
                &PendingChange::moment);
}

void TimeQueue::advance(uint64_t time) {
  close_run();
  horizon_ = std::max(horizon_, time);
}

bool TimeQueue::has_any_until(uint64_t time) {
  close_run();
  const Moment end = end_of(time);
  return (!waiting_.empty() && waiting_.front().start < end) ||
         (!changes_.empty() && changes_.front().moment < end) ||
         (!begun_.empty() && taken_until_.time < time);
}

void TimeQueue::take(uint64_t time, BatchSize size, Batch& batch, FunctionRef<void(SortedRun&)> prepare) {
  close_run();
  const Moment end = end_of(time);
  const auto next_start = [&] { return waiting_.empty() ? end : std::min(end, waiting_.front().start); };
  batch.runs = std::exchange(begun_, {});
  batch.windows.clear();
  std::vector<uint32_t> reaching(batch.runs.size());
  std::iota(reaching.begin(), reaching.end(), 0);

  size_t batch_work = 0;
  do {
    Window& window = batch.windows.emplace_back(Window{taken_until_, end, reaching});
    // A run is walked by each window that it reaches into, so a window starts as many as it inherits.
    for (size_t work = 0;
         next_start() < end && (work < size.window || window.runs.size() < 2 * reaching.size());) {
      window.runs.push_back(static_cast<uint32_t>(batch.runs.size()));
      SortedRun& run = batch.runs.emplace_back(pop_earliest(waiting_, &SortedRun::start));
      prepare(run);
      work += run.work;
      batch_work += run.work;
    }
    taken_until_ = window.until = next_start();
    // In the order of the file, the runs of one CPU follow each other.
    std::ranges::sort(window.runs, {}, [&](uint32_t number) { return batch.runs[number].start.sequence; });
    reaching = window.runs;
    std::erase_if(reaching, [&](uint32_t number) { return !reaches(batch.runs[number], taken_until_); });
  } while (taken_until_ < end && batch_work < size.batch);

  for (const uint32_t number : reaching) begun_.push_back(batch.runs[number]);
  batch.changes.clear();
  while (!changes_.empty() && changes_.front().moment < taken_until_)
    batch.changes.push_back(std::move(*pop_earliest(changes_, &PendingChange::moment).change));
}

void TimeQueue::open_run(Bytes record, const Block& block, uint64_t time) {
  close_run();
  open_ = {{time, sequence_++}, time, record.first(0), block};
}

void TimeQueue::close_run() {
  if (!open_.records.empty()) push_in_order(waiting_, std::exchange(open_, {}), &SortedRun::start);
}

}  // namespace perfsift::perfdata
