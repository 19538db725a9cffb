#pragma once

#include "perfdata/deferred_chains.h"
#include "perfdata/early_end.h"
#include "perfdata/open.h"
#include "perfdata/sample_index.h"
#include "perfdata/statistics.h"
#include "perfdata/throttle_tracker.h"
#include "perfdata/time_queue.h"

namespace perfsift::perfdata {

// Sorts the records of a recording into a queue, in the order of its files. It is the one pass that no
// second thread can share, so it does as little as it can.
class Scanner {
 public:
  // Throws Error if `path` is no recording.
  explicit Scanner(const std::string& path);

  // Goes on for about `work`, or less if a pipe runs dry. False once all has been scanned.
  bool scan(size_t work);
  void set_switches(Switches switches) { switches_ = has_deferred_chains_ ? Switches::AsChanges : switches; }
  Switches switches() const { return switches_; }
  // All records up to this time are in the queue, and their call chains have come.
  uint64_t complete_until() const;

  const OpenedRecording& recording() const { return recording_; }
  const SampleIndex& index() const { return index_; }
  Statistics statistics() const;
  std::vector<std::string> damage() const;
  bool has_met_kernel_samples() const { return has_met_kernel_samples_; }
  TimeQueue& queue() { return queue_; }
  DeferredChains& deferred_chains() { return deferred_; }

 private:
  struct StreamProgress {
    bool ended = false;
    uint64_t time = 0;

    auto operator<=>(const StreamProgress&) const = default;
  };

  const Header& header() const { return recording_.header; }
  std::endian order() const { return header().byte_order; }

  OpenedRecording open_with_header(const std::string& path);
  void read_preamble(OpenedRecording& recording, const std::string& path);
  bool scan_rounds(size_t work);
  bool scan_buffers(size_t work);
  void handle(Bytes record, RecordStream& stream);
  void handle_sample(Bytes record, const Block& block);
  void handle_linked_sample(Bytes record, const Block& block, EventId sampler, uint64_t time);
  void handle_switch(Bytes record, RecordStream& stream);
  void handle_other(const uint8_t* start, RecordStream& stream);
  void handle_stamped(Record record);
  void note_damage(const Record& record, const RecordStream& stream, std::string_view fault);
  void handle_thread_counts(const Record& record, const Stamp& stamp);
  void handle_throttling(const Record& record);
  uint64_t place(uint64_t time);

  Statistics statistics_;
  std::vector<std::vector<uint8_t>> preamble_;
  Bytes after_preamble_;
  OpenedRecording recording_;
  SampleIndex index_;
  bool has_deferred_chains_ = false;
  bool has_met_kernel_samples_ = false;
  bool has_ended_ = false;
  Switches switches_ = Switches::AsChanges;
  std::array<uint64_t, 2> switches_in_runs_{};  // of threads and of CPUs

  ThrottleTracker throttles_;
  EarlyEndCheck early_end_;
  TimeQueue queue_;
  DeferredChains deferred_;
  HashMap<std::pair<uint64_t, int32_t>, uint64_t> counter_values_;  // by id and tid
  uint64_t latest_of_last_round_ = 0;
  uint64_t bytes_in_round_ = 0;
  bool has_given_up_order_ = false;
  uint64_t misplaced_records_ = 0;  // since then
  uint64_t last_time_ = 0;
  std::vector<StreamProgress> progress_;
};

}  // namespace perfsift::perfdata
