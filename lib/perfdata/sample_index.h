#pragma once

#include "base/hash.h"
#include "perfdata/header.h"

namespace perfsift::perfdata {

// Tells which event a record belongs to, and when a sample happened, without decoding the rest.
class SampleIndex {
 public:
  explicit SampleIndex(const Header& header);

  const Header& header() const { return header_; }
  // None for a sample that is damaged, or of an unknown event.
  EventId event_of_sample(Bytes body) const {
    const EventId event = id_offset_ == SampleLayout::absent ? EventId(0) : event_at(body, id_offset_);
    return event && body.size() >= header_[event].layout.size ? event : EventId();
  }
  // For a record that ends in a stamp.
  EventId event_of_stamped(Bytes body) const {
    const EventId event = id_before_end_ == 0 ? EventId() : event_at(body, body.size() - id_before_end_);
    return event ? event : EventId(0);
  }
  EventId event_with_id(uint64_t id) const {
    return id - first_id_ < near_first_.size() ? near_first_[id - first_id_] : event_with_far_id(id);
  }

  // Without a time on every record the order of the file is all there is, and every time counts as 0.
  uint64_t usable_time(uint64_t time) const { return has_times_ && time != UINT64_MAX ? time : 0; }
  uint64_t time_of(Bytes body, const Event& event) const {
    return usable_time(word(body, event.layout.time, 0));
  }
  // `body` has room for the stamp.
  uint64_t time_of_stamped(Bytes body, const Event& event) const {
    if (!has_times_) return 0;
    const size_t words = 1 + size_t{event.has(field::id)} + size_t{event.has(field::stream_id)} +
                         size_t{event.has(field::cpu)} + size_t{event.has(field::identifier)};
    return usable_time(load<uint64_t>(&body[body.size() - 8 * words], header_.byte_order));
  }
  uint64_t period_of(Bytes body, const Event& event) const {
    return word(body, event.layout.period, event.period_or_frequency);
  }

 private:
  uint64_t word(Bytes body, uint8_t offset, uint64_t otherwise) const {
    return offset == SampleLayout::absent ? otherwise : load<uint64_t>(&body[offset], header_.byte_order);
  }
  EventId event_at(Bytes body, size_t id_offset) const {
    if (id_offset > body.size() || body.size() - id_offset < 8) return {};
    const auto id = load<uint64_t>(&body[id_offset], header_.byte_order);
    const EventId event = event_with_id(id);
    return !event && id == 0 ? EventId(0) : event;  // perf leaves the id of records that it makes up at zero
  }
  EventId event_with_far_id(uint64_t id) const;

  const Header& header_;
  HashMap<uint64_t, EventId> events_;
  // The kernel counts its ids up, so those of one recording lie close together and need no hashing.
  uint64_t first_id_ = UINT64_MAX;
  std::vector<EventId> near_first_;
  uint8_t id_offset_;         // the events of one recording agree on it; absent if there is only one
  size_t id_before_end_ = 0;  // of a stamped record; zero if it is not needed or not there
  bool has_times_ = true;
};

}  // namespace perfsift::perfdata
