#include "perfdata/scanner.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "perfdata/file_header.h"
#include "perfdata/prefetch.h"

namespace perfsift::perfdata {
namespace {

// Past this much without the end of a round, order is given up for the sake of memory.
constexpr uint64_t most_bytes_in_a_round = uint64_t{4} << 30;
constexpr size_t most_runs_awaiting_frames = 1 << 20;

bool ends_preamble(RecordType type) {
  using enum RecordType;
  return type == Sample || type == FinishedRound || type == Auxtrace || type == Compressed ||
         type == Compressed2;
}

// Other commands than perf record write this format too.
void refuse_counts(RecordType type, const std::string& path) {
  if (type != RecordType::StatConfig && type != RecordType::SchedstatCpu) return;
  const std::string_view command = type == RecordType::StatConfig ? "perf stat" : "perf sched stats";
  fail("{0}: it is from {1} record, and holds counts and no samples; read it with {1} report",
       display_name(path), command);
}

// What one event's attributes do not say about its samples.
void apply_context_to_events(Header& header) {
  std::set<EventId> groups_with_counters;
  for (const Event& event : header.events)
    if (event.has_branch_counters && event.group_leader) groups_with_counters.insert(event.group_leader);
  for (Event& event : header.events)
    event.has_branch_counters |= groups_with_counters.contains(event.group_leader);
}

}  // namespace

Scanner::Scanner(const std::string& path)
    : recording_(open_with_header(path)),
      index_(header()),
      has_deferred_chains_(std::ranges::any_of(header().events, DeferredChains::applies_to)),
      progress_(recording_.streams.size()) {
  statistics_.trace_bytes = recording_.left_out.trace_bytes;
  for (const auto& [type, count] : recording_.left_out.records) statistics_.records[type] += count;
  statistics_.events.resize(header().events.size());
  for (const std::vector<uint8_t>& record : std::exchange(preamble_, {}))
    handle_other(record.data(), recording_.streams[0]);
  if (!after_preamble_.empty()) handle(after_preamble_, recording_.streams[0]);
}

OpenedRecording Scanner::open_with_header(const std::string& path) {
  OpenedRecording recording = open_recording(path);
  // A pipe has no events yet, and the first records of a file whose events do not sample say what it is.
  if (std::ranges::all_of(recording.header.events,
                          [](const Event& event) { return event.period_or_frequency == 0; }))
    read_preamble(recording, path);
  if (recording.header.events.empty())
    fail("{}: the recording ends before it names an event", display_name(path));
  if (recording.header.events.size() > most_events)
    fail("{}: the recording has more than {} events", display_name(path), most_events);
  recording.header.complete();
  apply_context_to_events(recording.header);
  return recording;
}

// A pipe's header is spread over the records before its first sample, between maps and names.
void Scanner::read_preamble(OpenedRecording& recording, const std::string& path) {
  RecordStream& stream = recording.streams[0];
  Header& header = recording.header;
  while (!(after_preamble_ = stream.next()).empty()) {
    const Record record = record_at(after_preamble_.data(), header.byte_order);
    if (ends_preamble(record.type)) return;
    refuse_counts(record.type, path);
    try {
      if (record.type == RecordType::TracingData) {
        ++statistics_.records[record.type];
        header.tracing_data =
            stream.take_payload(std::min(tracing_data_size(record, header.byte_order), most_tracing_data));
        continue;
      }
      header.add_record(record);
      preamble_.emplace_back(after_preamble_.begin(), after_preamble_.end());
    } catch (const Error&) {
      ++statistics_.damaged_records;
    }
  }
}

bool Scanner::scan(size_t work) {
  has_ended_ = has_ended_ || !(progress_.size() == 1 ? scan_rounds(work) : scan_buffers(work));
  return !has_ended_;
}

uint64_t Scanner::complete_until() const {
  if (has_ended_) return UINT64_MAX;
  const std::optional<uint64_t> waiting = deferred_.oldest_waiting();
  if (!waiting || queue_.run_count() > most_runs_awaiting_frames) return queue_.horizon();
  return std::min(queue_.horizon(), std::max<uint64_t>(*waiting, 1) - 1);
}

Statistics Scanner::statistics() const {
  Statistics statistics = statistics_;
  if (switches_in_runs_[0] > 0) statistics.records[RecordType::Switch] += switches_in_runs_[0];
  if (switches_in_runs_[1] > 0) statistics.records[RecordType::SwitchCpuWide] += switches_in_runs_[1];
  for (size_t index = 0; index < statistics.events.size(); ++index) {
    Statistics::PerEvent& event = statistics.events[index];
    if (event.samples > 0) statistics.records[RecordType::Sample] += event.samples;
    event.throttling = throttles_.total(EventId(index), header().events[index]);
  }
  return statistics;
}

std::vector<std::string> Scanner::damage() const {
  std::vector<std::string> damage = recording_.damage;
  if (header().file.packed_name) return damage;
  for (size_t index = 0; index < recording_.streams.size(); ++index) {
    const RecordStream& stream = recording_.streams[index];
    // A file that is known to be cut needs no second line about its last record.
    if (stream.damage().empty() || damage.size() > (stream.is_cut_short() ? 0 : 1)) continue;
    const std::string file = index == 0 ? "" : fmt::format("data.{}: ", recording_.buffer_files[index - 1]);
    damage.push_back(file + stream.damage());
  }
  if (has_ended_ && damage.empty())
    if (auto finding = early_end_.finding(recording_, queue_.latest())) damage.push_back(*std::move(finding));
  if (misplaced_records_ > 0)
    damage.push_back(fmt::format(
        "{} records came too late to be put in order, and may have wrong names; record with a smaller -m",
        misplaced_records_));
  return damage;
}

bool Scanner::scan_rounds(size_t work) {
  RecordStream& stream = recording_.streams[0];
  for (size_t done = 0; done < work;) {
    const Bytes record = stream.next();
    if (record.empty()) return false;
    handle(record, stream);
    done += TimeQueue::work_of(record);
    bytes_in_round_ += record.size();
    if (recording_.is_live && stream.is_drained()) break;
  }
  if (bytes_in_round_ + queue_.own_bytes() > most_bytes_in_a_round) {
    queue_.advance(queue_.latest());
    has_given_up_order_ = true;
  }
  return true;
}

// Each file of --threads holds one buffer, in order. Reading the one that lags keeps them in step.
bool Scanner::scan_buffers(size_t work) {
  // An interrupt can put a record ahead of an older one in the same buffer.
  constexpr uint64_t slack = 10'000'000;
  constexpr size_t turn = 64 << 10;
  for (size_t done = 0; done < work;) {
    const auto behind = std::ranges::min_element(progress_);
    if (behind->ended) return false;
    queue_.advance(std::max(behind->time, slack) - slack);
    RecordStream& stream = recording_.streams[static_cast<size_t>(behind - progress_.begin())];
    const bool is_main = behind == progress_.begin();  // its records are in no order
    last_time_ = behind->time;
    for (const size_t goal = done + turn; (done < goal || is_main) && !behind->ended;) {
      const Bytes record = stream.next();
      behind->ended = record.empty();
      if (!record.empty()) handle(record, stream);
      done += TimeQueue::work_of(record);
    }
    behind->time = last_time_;
  }
  return true;
}

[[gnu::always_inline]] inline void Scanner::handle(Bytes record, RecordStream& stream) {
  const RecordType type{load<uint32_t>(record.data(), order())};
  if (type == RecordType::Sample) [[likely]] {
    handle_sample(record, stream.block());
  } else if ((type == RecordType::Switch || type == RecordType::SwitchCpuWide) &&
             switches_ != Switches::AsChanges) {
    handle_switch(record, stream);
  } else {
    handle_other(record.data(), stream);
  }
}

[[gnu::always_inline]] inline void Scanner::handle_sample(Bytes record, const Block& block) {
  prefetch_records_after(record);
  const Bytes body = record.subspan(record_header_size);
  const EventId sampler = index_.event_of_sample(body);
  if (!sampler) [[unlikely]] {
    ++statistics_.damaged_records;
    return;
  }
  const Event& event = header()[sampler];
  const uint64_t time = place(index_.time_of(body, event));
  ++statistics_.events[sampler.index()].samples;
  early_end_.note_sample(sampler);
  has_met_kernel_samples_ |= mode_of(load<uint16_t>(&record[4], order())) == CpuMode::Kernel;
  if (event.has(field::read) || has_deferred_chains_) [[unlikely]] {
    handle_linked_sample(record, block, sampler, time);
  } else {
    queue_.push_sample(record, block, time);
  }
}

// A sample whose meaning may depend on other records.
void Scanner::handle_linked_sample(Bytes record, const Block& block, EventId sampler, uint64_t time) {
  const Event& event = header()[sampler];
  Sample sample;
  if (!sample.decode({.record = record.data()}, event, order())) {
    ++statistics_.damaged_records;
    return;
  }
  const bool awaits_frames = DeferredChains::applies_to(event) && deferred_.note_sample(sample, time);
  bool has_counters = false;
  // Under leader sampling each member gets a sample, whose period is the increase of its counter.
  const auto add_member = [&](uint64_t id, uint64_t value) {
    has_counters = true;
    const EventId member = index_.event_with_id(id);
    if (!member) return;
    const uint64_t before = std::exchange(counter_values_[{id, event.inherits() ? sample.tid : 0}], value);
    // A counter that went down belongs to a new thread with a reused id.
    if (value != before)
      queue_.push_lone_sample(record, block, time, member, value > before ? value - before : value);
  };
  if (event.has(field::read)) for_each_counter(sample.counters, event, add_member);
  if (has_counters) return;
  if (awaits_frames) {
    queue_.push_lone_sample(record, block, time, {}, 0);
  } else {
    queue_.push_sample(record, block, time);
  }
}

void Scanner::handle_switch(Bytes record, RecordStream& stream) {
  prefetch_records_after(record);
  const Record parts = record_at(record.data(), order());
  const Event& event = header()[index_.event_of_stamped(parts.body)];
  if (parts.body.size() < stamp_size(event)) [[unlikely]] {
    handle_other(record.data(), stream);
    return;
  }
  ++switches_in_runs_[parts.type == RecordType::Switch ? 0 : 1];
  queue_.push_sample(record, stream.block(), place(index_.time_of_stamped(parts.body, event)));
}

void Scanner::handle_other(const uint8_t* start, RecordStream& stream) {
  const Record record = record_at(start, order());
  ++statistics_.records[name_of(record.type) == "UNKNOWN" ? RecordType::Unknown : record.type];
  try {
    early_end_.note(record, order());
    switch (record.type) {
      case RecordType::FinishedRound:
        // It ends a pass over the buffers. All that later passes find is newer than the newest record of
        // the pass before this one.
        if (progress_.size() == 1) queue_.advance(std::exchange(latest_of_last_round_, queue_.latest()));
        bytes_in_round_ = 0;
        throttles_.end_round();
        break;
      case RecordType::Throttle:
      case RecordType::Unthrottle: handle_throttling(record); break;
      case RecordType::Compressed:
      case RecordType::Compressed2: stream.unpack(record); break;
      case RecordType::BuildId: recording_.header.add_build_id(record); break;
      case RecordType::TracingData: stream.skip_payload(tracing_data_size(record, order())); break;
      case RecordType::Auxtrace: {
        const uint64_t size = ByteReader(record.body, order(), "a trace record").u64();
        statistics_.trace_bytes += size;
        stream.skip_payload(size);
        break;
      }
      default:
        if (record.type <= RecordType::CallchainDeferred) handle_stamped(record);
    }
  } catch (const Error& error) {
    note_damage(record, stream, error.what());
  }
}

void Scanner::note_damage(const Record& record, const RecordStream& stream, std::string_view fault) {
  if (++statistics_.damaged_records > 1 || &stream != recording_.streams.data() ||
      header().file.packed_name || !stream.has_just_read(record.body))
    return;
  const uint64_t start = recording_.has_pipe_format ? pipe_header_size : header().data_offset;
  statistics_.first_damaged_record =
      fmt::format("{} ({}) at offset {:#x}: {}", name_of(record.type), static_cast<uint32_t>(record.type),
                  start + stream.bytes_read() - record.body.size() - record_header_size, fault);
}

void Scanner::handle_stamped(Record record) {
  const EventId event = index_.event_of_stamped(record.body);
  Stamp stamp = take_stamp(record, header()[event], order());
  stamp.event = event;
  if (record.type == RecordType::CallchainDeferred) {
    deferred_.note_frames(stamp.tid, place(index_.usable_time(stamp.time)),
                          ByteReader(record.body, order(), "a call chain"));
    return;
  }
  if (record.type == RecordType::Read) {
    handle_thread_counts(record, stamp);
    return;
  }
  std::optional<Change> change = decode_change(record, order());
  if (!change) return;
  change->stamp = stamp;
  const uint64_t time = place(index_.usable_time(stamp.time));
  if (record.type == RecordType::Exit && has_deferred_chains_)
    deferred_.note_exit(std::get<TaskEdge>(change->what).tid, time);
  if (record.type == RecordType::Lost) statistics_.lost_in_buffers += std::get<Loss>(change->what).count;
  if (record.type == RecordType::LostSamples && (record.misc & misc::dropped_by_filter) == 0) {
    statistics_.lost_by_events += std::get<Loss>(change->what).count;
    statistics_.events[event.index()].lost += std::get<Loss>(change->what).count;
  }
  queue_.push_change(*std::move(change), time);
}

void Scanner::handle_thread_counts(const Record& record, const Stamp& stamp) {
  ByteReader reader(record.body, order(), "a thread's counts");
  const auto pid = reader.read<int32_t>();
  const auto tid = reader.read<int32_t>();
  const Event& event = header()[stamp.event];
  const Words counters = read_counters(reader, event);
  const size_t before = statistics_.thread_counts.size();
  for_each_counter(counters, event, [&](uint64_t id, uint64_t count) {
    if (const EventId counted = index_.event_with_id(id))
      statistics_.thread_counts.push_back({stamp.time, pid, tid, counted, count});
  });
  if (statistics_.thread_counts.size() == before && counters.size() > 0)
    statistics_.thread_counts.push_back({stamp.time, pid, tid, stamp.event, counters[0]});
}

void Scanner::handle_throttling(const Record& record) {
  ByteReader reader(record.body, order(), "a throttle record");
  const uint64_t time = reader.u64();
  const uint64_t id = reader.u64();
  const EventId event = header().events.size() == 1 ? EventId(0) : index_.event_with_id(id);
  if (!event) return;
  throttles_.add({.stops = record.type == RecordType::Throttle,
                  .event = event,
                  .stream = reader.u64(),
                  .time = time,
                  .samples_so_far = statistics_.events[event.index()].samples});
}

inline uint64_t Scanner::place(uint64_t time) {
  last_time_ = std::max(last_time_, time);
  if (has_given_up_order_ && time != 0 && time < queue_.horizon()) [[unlikely]]
    ++misplaced_records_;
  return queue_.place(time);
}

}  // namespace perfsift::perfdata
