#include "perfdata/reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "perfdata/deferred_chains.h"
#include "perfdata/open.h"
#include "perfdata/time_queue.h"

namespace perfsift::perfdata {
namespace {

// Large enough to be worth starting threads for, and small enough to stay in the cache.
constexpr uint64_t batch_bytes = 1 << 20;
// Past this much without the end of a round, order is given up for the sake of memory.
constexpr uint64_t most_bytes_in_a_round = uint64_t{4} << 30;
constexpr size_t most_samples_awaiting_frames = 1 << 20;
constexpr uint64_t most_tracing_data = 256 << 20;

}  // namespace

class Reader::Scanner {
 public:
  explicit Scanner(const std::string& path) : recording_(open_recording(path)) {
    read_preamble();
    if (header().events.empty()) fail("{}: the recording ends before it names an event", display_name(path));
    recording_.header.complete();
    statistics_.events.resize(header().events.size());
    for (size_t index = 0; index < header().events.size(); ++index) {
      const Event& event = header().events[index];
      for (const uint64_t id : event.ids) event_by_id_[id] = EventId(index);
      has_times_ &= event.has(field::time) && event.stamps_all_records();
      has_deferred_chains_ |= DeferredChains::applies_to(event);
    }
    progress_.resize(recording_.streams.size());
  }

  const Header& header() const { return recording_.header; }
  const OpenedRecording& recording() const { return recording_; }
  const Statistics& statistics() const { return statistics_; }

  bool next(Batch& batch, SampleOrder order) {
    if (ended_) return false;
    for (const std::vector<uint8_t>& record : std::exchange(preamble_, {}))
      handle_other(record.data(), recording_.streams[0]);
    ended_ = recording_.streams.size() == 1 ? !scan_rounds() : !scan_buffers();
    for (RecordStream& stream : recording_.streams) queue_.hold(stream.take_blocks());

    uint64_t limit = ended_ ? UINT64_MAX : queue_.horizon();
    if (const auto waiting = deferred_.oldest_waiting();
        waiting && !ended_ && queue_.sample_count() < most_samples_awaiting_frames)
      limit = std::min(limit, std::max<uint64_t>(*waiting, 1) - 1);
    queue_.take(limit, order, batch);
    if (has_deferred_chains_) batch.blocks.push_back(deferred_.complete(batch.samples, limit, header()));
    return true;
  }

 private:
  struct StreamProgress {
    uint64_t time = 0;
    bool ended = false;
  };

  // A pipe's header is spread over the records before its first sample, between maps and names.
  void read_preamble() {
    if (!header().events.empty()) return;
    RecordStream& stream = recording_.streams[0];
    while ((first_record_ = stream.next()) != nullptr) {
      const Record record = record_at(first_record_, order());
      if (record.type == RecordType::Sample || record.type == RecordType::FinishedRound ||
          record.type == RecordType::Auxtrace || record.type == RecordType::Compressed ||
          record.type == RecordType::Compressed2 || header().events.size() >= most_events)
        return;
      try {
        if (record.type == RecordType::TracingData) {
          ++statistics_.records[record.type];
          recording_.header.tracing_data =
              stream.take_payload(std::min(tracing_data_size(record), most_tracing_data));
          continue;
        }
        recording_.header.add_record(record);
        preamble_.emplace_back(first_record_, first_record_ + record_header_size + record.body.size());
      } catch (const Error&) {
        ++statistics_.damaged_records;
      }
    }
  }

  // perf marks the end of each pass over the buffers. All that it finds in later passes is newer than
  // the newest record of the pass before the marked one.
  bool scan_rounds() {
    RecordStream& stream = recording_.streams[0];
    uint64_t bytes = 0;
    for (const uint8_t* record = first_record_ != nullptr ? std::exchange(first_record_, nullptr)
                                                          : stream.next();
         record != nullptr; record = stream.next()) {
      bytes += load<uint16_t>(record + 6, order());
      if (handle(record, stream) == RecordType::FinishedRound) {
        queue_.advance(std::exchange(latest_of_last_round_, queue_.latest()));
        if (bytes >= batch_bytes || (recording_.is_live && stream.is_drained())) return true;
      } else if (bytes >= (has_times_ ? most_bytes_in_a_round : batch_bytes)) {
        queue_.advance(queue_.latest());
        return true;
      }
    }
    return false;
  }

  // Each file of --threads holds one buffer, in order. Reading the one that lags keeps them in step.
  bool scan_buffers() {
    const auto lag = [](const StreamProgress& progress) { return std::pair{progress.ended, progress.time}; };
    for (uint64_t bytes = 0; bytes < batch_bytes * progress_.size();) {
      const auto behind = std::ranges::min_element(progress_, {}, lag);
      if (behind->ended) return false;
      // An interrupt can put a record ahead of an older one in the same buffer.
      constexpr uint64_t slack = 10'000'000;
      queue_.advance(std::max(behind->time, slack) - slack);
      RecordStream& stream = recording_.streams[static_cast<size_t>(behind - progress_.begin())];
      const bool is_main = behind == progress_.begin();  // its records are in no order
      for (const uint64_t goal = bytes + batch_bytes / 4; (bytes < goal || is_main) && !behind->ended;) {
        const uint8_t* record = stream.next();
        behind->ended = record == nullptr;
        if (behind->ended) break;
        bytes += load<uint16_t>(record + 6, order());
        last_time_ = behind->time;
        handle(record, stream);
        behind->time = last_time_;
      }
    }
    return true;
  }

  RecordType handle(const uint8_t* start, RecordStream& stream) {
    const Record record = record_at(start, order());
    if (record.type == RecordType::Sample) [[likely]] {
      handle_sample(start, record.body);
    } else {
      handle_other(start, stream);
    }
    return record.type;
  }

  void handle_sample(const uint8_t* start, Bytes body) {
    // The events of one recording agree on where the id is.
    const EventId id = event_at(body, header().events[0].layout.id);
    if (!id || body.size() < header()[id].layout.size) [[unlikely]] {
      ++statistics_.damaged_records;
      return;
    }
    const Event& event = header()[id];
    const auto word = [&](uint8_t offset, uint64_t otherwise) {
      return offset == SampleLayout::absent ? otherwise : load<uint64_t>(&body[offset], order());
    };
    const uint64_t time = place(word(event.layout.time, 0));
    const uint64_t period = word(event.layout.period, event.period_or_frequency);
    ++statistics_.events[id.index()].samples;
    if (event.has(field::read) || has_deferred_chains_) [[unlikely]] {
      handle_linked_sample(SampleRef(time, 0, id, id, period, start));
    } else {
      queue_.push_sample(time, id, id, period, start);
    }
  }

  // A sample whose meaning depends on other records.
  [[gnu::noinline]] void handle_linked_sample(const SampleRef& ref) {
    const Event& event = header()[ref.event()];
    Sample sample;
    try {
      sample.decode(ref, event, order());
    } catch (const Error&) {
      ++statistics_.damaged_records;
      return;
    }
    if (DeferredChains::applies_to(event)) deferred_.note_sample(sample, ref.time);
    bool has_counters = false;
    // Under leader sampling each member gets a sample, whose period is the increase of its counter.
    const auto add_member = [&](uint64_t id, uint64_t value) {
      has_counters = true;
      const auto member = event_by_id_.find(id);
      if (member == event_by_id_.end()) return;
      const uint64_t before = std::exchange(counter_values_[{id, event.inherits() ? sample.tid : 0}], value);
      // A counter that went down belongs to a new thread with a reused id.
      if (value != before)
        queue_.push_sample(ref.time, member->second, ref.event(), value > before ? value - before : value,
                           ref.record);
    };
    if (event.has(field::read)) for_each_counter(sample, event, add_member);
    if (!has_counters) queue_.push_sample(ref.time, ref.event(), ref.event(), ref.period, ref.record);
  }

  [[gnu::noinline]] void handle_other(const uint8_t* start, RecordStream& stream) {
    const Record record = record_at(start, order());
    ++statistics_.records[name_of(record.type) == "UNKNOWN" ? RecordType{} : record.type];
    try {
      switch (record.type) {
        case RecordType::Compressed:
        case RecordType::Compressed2: stream.unpack(record); break;
        case RecordType::BuildId: recording_.header.add_build_id(record); break;
        case RecordType::TracingData: stream.skip_payload(tracing_data_size(record)); break;
        case RecordType::Auxtrace: {
          const uint64_t size = ByteReader(record.body, order(), "a trace record").u64();
          statistics_.trace_bytes += size;
          stream.skip_payload(size);
          break;
        }
        default:
          if (record.type <= RecordType::CallchainDeferred) handle_stamped(record);
      }
    } catch (const Error&) {
      ++statistics_.damaged_records;
    }
  }

  void handle_stamped(Record record) {
    const EventId event = event_of_stamped(record.body);
    Stamp stamp = take_stamp(record, header()[event], order());
    stamp.event = event;
    if (record.type == RecordType::CallchainDeferred) {
      deferred_.note_frames(stamp.tid, place(stamp.time), ByteReader(record.body, order(), "a call chain"));
      return;
    }
    std::optional<Change> change = decode_change(record, order());
    if (!change) return;
    change->stamp = stamp;
    const uint64_t time = place(stamp.time);
    if (record.type == RecordType::Exit && has_deferred_chains_)
      deferred_.note_exit(std::get<TaskEdge>(change->what).tid, time);
    if (record.type == RecordType::Lost) statistics_.lost_in_buffers += std::get<Loss>(change->what).count;
    if (record.type == RecordType::LostSamples && (record.misc & misc::dropped_by_filter) == 0) {
      statistics_.lost_by_events += std::get<Loss>(change->what).count;
      statistics_.events[event.index()].lost += std::get<Loss>(change->what).count;
    }
    queue_.push_change(*std::move(change), time);
  }

  // Without a time on every record, the order of the file is all there is.
  uint64_t place(uint64_t time) {
    if (time == UINT64_MAX || !has_times_) time = 0;
    last_time_ = std::max(last_time_, time);
    return queue_.place(time);
  }

  EventId event_at(Bytes body, size_t id_offset) const {
    if (header().events.size() == 1 || header().events[0].layout.id == SampleLayout::absent)
      return EventId(0);
    if (id_offset > body.size() || body.size() - id_offset < 8) return {};
    const auto id = load<uint64_t>(&body[id_offset], order());
    const auto found = event_by_id_.find(id);
    if (found != event_by_id_.end()) return found->second;
    return id == 0 ? EventId(0) : EventId();  // perf leaves the id of records that it makes up at zero
  }

  EventId event_of_stamped(Bytes body) const {
    const Event& first = header().events[0];
    const int words_after =
        first.has(field::identifier) ? 0 : std::popcount(first.sample_type & (field::stream_id | field::cpu));
    const EventId event = event_at(body, body.size() - 8 * static_cast<size_t>(words_after + 1));
    return event && first.stamps_all_records() ? event : EventId(0);
  }

  uint64_t tracing_data_size(const Record& record) const {
    return (uint64_t{ByteReader(record.body, order(), "a tracing record").u32()} + 7) / 8 * 8;
  }
  std::endian order() const { return header().byte_order; }

  OpenedRecording recording_;
  std::vector<std::vector<uint8_t>> preamble_;
  const uint8_t* first_record_ = nullptr;  // where the preamble ended
  HashMap<uint64_t, EventId> event_by_id_;
  HashMap<std::pair<uint64_t, int32_t>, uint64_t> counter_values_;  // by id and tid
  bool has_times_ = true;
  bool has_deferred_chains_ = false;
  bool ended_ = false;

  TimeQueue queue_;
  DeferredChains deferred_;
  uint64_t latest_of_last_round_ = 0;
  uint64_t last_time_ = 0;
  std::vector<StreamProgress> progress_;
  Statistics statistics_;
};

Reader::Reader(const std::string& path) : scanner_(std::make_unique<Scanner>(path)) {}
Reader::~Reader() = default;

const Header& Reader::header() const { return scanner_->header(); }
bool Reader::is_live() const { return scanner_->recording().is_live; }
bool Reader::next(Batch& batch, SampleOrder order) { return scanner_->next(batch, order); }

std::optional<double> Reader::progress() const {
  const OpenedRecording& recording = scanner_->recording();
  if (recording.record_bytes == 0) return std::nullopt;
  uint64_t bytes = 0;
  for (const RecordStream& stream : recording.streams) bytes += stream.bytes_read();
  return static_cast<double>(bytes) / static_cast<double>(recording.record_bytes);
}

Statistics Reader::statistics() const {
  Statistics statistics = scanner_->statistics();
  for (const Statistics::PerEvent& event : statistics.events)
    if (event.samples > 0) statistics.records[RecordType::Sample] += event.samples;
  return statistics;
}

std::vector<std::string> Reader::damage() const {
  std::vector<std::string> damage = scanner_->recording().damage;
  for (const RecordStream& stream : scanner_->recording().streams)
    if (damage.empty() && !stream.damage().empty()) damage.push_back(stream.damage());
  return damage;
}

}  // namespace perfsift::perfdata
