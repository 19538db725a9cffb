#include "perfdata/batch.h"

#include <algorithm>

#include "perfdata/prefetch.h"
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
    const SortedRun& run = runs[number];
    // The times that a sample of this run has within the window.
    const uint64_t first_time = window.from.time + (run.start.sequence < window.from.sequence ? 1 : 0);
    const uint64_t end_time =
        window.until.time +
        (run.start.sequence < window.until.sequence && window.until.time != UINT64_MAX ? 1 : 0);
    const uint8_t* end = run.records.data() + run.records.size();
    for (const uint8_t* next = run.records.data(); next != end;) {
      const uint8_t* record = next;
      const Bytes body = record_at(record, header.byte_order).body;
      next = body.data() + body.size();
      prefetch_records_after({record, next});
      const bool is_switch = RecordType{load<uint32_t>(record, header.byte_order)} != RecordType::Sample;
      if (is_switch && switches != Switches::AmongSamples) continue;
      const EventId sampler = is_switch ? index->event_of_stamped(body) : index->event_of_sample(body);
      const uint64_t time = std::max(
          is_switch ? index->time_of_stamped(body, header[sampler]) : index->time_of(body, header[sampler]),
          run.start.time);
      if (time >= end_time) break;
      if (time < first_time) continue;
      SampleRef& sample = samples.emplace_back();
      sample.moment = {time, run.start.sequence};
      sample.sampler = sampler;
      sample.record = record;
      if (is_switch) continue;
      sample.event = run.counted_event ? run.counted_event : sampler;
      sample.period = run.counted_event ? run.increase : index->period_of(body, header[sampler]);
    }
  }
  if (order == SampleOrder::ByTime) merge_sequences(samples);
}

std::span<const Change> Batch::changes_in(const Window& window) const {
  return {std::ranges::lower_bound(changes, window.from, {}, &Change::moment),
          std::ranges::lower_bound(changes, window.until, {}, &Change::moment)};
}

}  // namespace perfsift::perfdata
