#include "perfdata/time_queue.h"

#include <algorithm>

namespace perfsift::perfdata {
namespace {

// A stable sort that is quick for a few long runs, which is what the buffers of a few CPUs give.
void merge_runs(std::vector<SampleRef>& samples) {
  const auto earlier = [](const SampleRef& a, const SampleRef& b) { return a.time < b.time; };
  std::vector<std::vector<SampleRef>::iterator> bounds = {samples.begin()};
  while (bounds.back() != samples.end())
    bounds.push_back(std::is_sorted_until(bounds.back(), samples.end(), earlier));
  const size_t runs = bounds.size() - 1;
  for (size_t width = 1; width < runs; width *= 2)
    for (size_t first = 0; first + width < runs; first += 2 * width)
      std::inplace_merge(bounds[first], bounds[first + width], bounds[std::min(first + 2 * width, runs)],
                         earlier);
}

}  // namespace

void TimeQueue::push_change(Change change, uint64_t placed_time) {
  change.moment = {placed_time, ++change_count_};
  changes_.push_back(std::move(change));
}

void TimeQueue::hold(std::vector<Block> blocks) { held_.push_back({latest_, std::move(blocks)}); }

void TimeQueue::take(uint64_t time, SampleOrder order, Batch& batch) {
  batch.horizon = time;
  batch.samples.clear();
  auto kept = samples_.begin();
  for (const SampleRef& sample : samples_) {
    if (sample.time <= time) {
      batch.samples.push_back(sample);
    } else {
      *kept++ = sample;
    }
  }
  samples_.erase(kept, samples_.end());
  if (order == SampleOrder::ByTime) merge_runs(batch.samples);

  std::ranges::sort(changes_, {}, &Change::moment);
  const auto later = std::ranges::upper_bound(changes_, Moment{time, UINT64_MAX}, {}, &Change::moment);
  batch.changes.assign(std::move_iterator(changes_.begin()), std::move_iterator(later));
  changes_.erase(changes_.begin(), later);

  // Blocks that stay held here outlive the batch: they leave with a later one.
  batch.blocks.clear();
  for (; !held_.empty() && held_.front().until <= time; held_.pop_front())
    std::ranges::move(held_.front().blocks, std::back_inserter(batch.blocks));
}

}  // namespace perfsift::perfdata
