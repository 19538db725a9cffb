#include "perfdata/batch.h"

#include <algorithm>

#include "perfdata/sample_index.h"

namespace perfsift::perfdata {
namespace {

// A stable sort that is quick for a few long sequences, which is what the buffers of a few CPUs give.
void merge_sequences(std::vector<SampleRef>& samples) {
  const auto earlier = [](const SampleRef& a, const SampleRef& b) { return a.moment < b.moment; };
  std::vector<std::vector<SampleRef>::iterator> bounds = {samples.begin()};
  while (bounds.back() != samples.end())
    bounds.push_back(std::is_sorted_until(bounds.back(), samples.end(), earlier));
  const size_t count = bounds.size() - 1;
  for (size_t width = 1; width < count; width *= 2)
    for (size_t first = 0; first + width < count; first += 2 * width)
      std::inplace_merge(bounds[first], bounds[first + width], bounds[std::min(first + 2 * width, count)],
                         earlier);
}

}  // namespace

void Batch::find_samples(const Window& window, SampleOrder order, std::vector<SampleRef>& samples) const {
  const Header& header = index->header();
  samples.clear();
  for (const uint32_t number : window.runs) {
    const Run& run = runs[number];
    for (Bytes rest = run.records; !rest.empty();) {
      const uint8_t* start = rest.data();
      const Bytes body = record_at(start, header.byte_order).body;
      rest = rest.subspan(record_header_size + body.size());
      const EventId sampler = index->event_of_sample(body);
      const Moment moment{std::max(index->time_of(body, header[sampler]), run.start.time),
                          run.start.sequence};
      if (moment >= window.until) break;
      if (moment < window.from) continue;
      if (run.counted_event) {
        samples.push_back({moment, run.counted_event, sampler, run.increase, start});
      } else {
        samples.push_back({moment, sampler, sampler, index->period_of(body, header[sampler]), start});
      }
    }
  }
  if (order == SampleOrder::ByTime) merge_sequences(samples);
}

std::span<const Change> Batch::changes_in(const Window& window) const {
  return {std::ranges::lower_bound(changes, window.from, {}, &Change::moment),
          std::ranges::lower_bound(changes, window.until, {}, &Change::moment)};
}

}  // namespace perfsift::perfdata
