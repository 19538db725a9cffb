#include "perfdata/sample_index.h"

namespace perfsift::perfdata {

SampleIndex::SampleIndex(const Header& header)
    : header_(header),
      id_offset_(header.events.size() > 1 ? header.events[0].layout.id : SampleLayout::absent) {
  for (size_t index = 0; index < header.events.size(); ++index) {
    const Event& event = header.events[index];
    for (const uint64_t id : event.ids) events_[id] = EventId(index);
    has_times_ &= event.has(field::time) && event.stamps_all_records();
  }
  constexpr uint64_t most_near = 1 << 16;
  for (const auto& [id, event] : events_) first_id_ = std::min(first_id_, id);
  for (const auto& [id, event] : events_) {
    if (id - first_id_ >= most_near) continue;
    near_first_.resize(std::max<size_t>(near_first_.size(), id - first_id_ + 1));
    near_first_[id - first_id_] = event;
  }
  const Event& first = header.events[0];
  if (id_offset_ == SampleLayout::absent || !first.stamps_all_records()) return;
  const int words_after =
      first.has(field::identifier) ? 0 : std::popcount(first.sample_type & (field::stream_id | field::cpu));
  id_before_end_ = 8 * static_cast<size_t>(words_after + 1);
}

EventId SampleIndex::event_with_far_id(uint64_t id) const {
  const auto found = events_.find(id);
  return found != events_.end() ? found->second : EventId();
}

}  // namespace perfsift::perfdata
