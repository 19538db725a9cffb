#include "perfdata/reader.h"

#include "perfdata/scanner.h"

namespace perfsift::perfdata {

Reader::Reader(const std::string& path) : scanner_(std::make_unique<Scanner>(path)) {}
Reader::~Reader() = default;

const Header& Reader::header() const { return scanner_->recording().header; }

void Reader::set_switches(Switches switches) { scanner_->set_switches(switches); }

bool Reader::next(Batch& batch, BatchSize size) {
  batch.runs.clear();
  TimeQueue& queue = scanner_->queue();
  // Scanning a little less than is taken keeps the queue from growing. A pipe must not be waited for while
  // there is something to show.
  bool has_more = true;
  if (!is_live() || !queue.has_any_until(scanner_->complete_until())) {
    do {
      has_more = scanner_->scan(size.batch / 4 * 3);
    } while (has_more && !queue.has_any_until(scanner_->complete_until()));
  }
  if (!has_more && !queue.has_any_until(UINT64_MAX)) return false;

  DeferredChains& chains = scanner_->deferred_chains();
  queue.take(scanner_->complete_until(), size, batch,
             [&](SortedRun& run) { chains.complete(run, scanner_->index()); });
  chains.forget_before(batch.windows.back().until.time);
  batch.index = &scanner_->index();
  batch.switches = scanner_->switches();
  batch.has_met_kernel_samples = scanner_->has_met_kernel_samples();
  return true;
}

bool Reader::is_live() const { return scanner_->recording().is_live; }

std::optional<double> Reader::progress() const {
  const OpenedRecording& recording = scanner_->recording();
  if (recording.record_bytes == 0) return std::nullopt;
  uint64_t bytes = 0;
  for (const RecordStream& stream : recording.streams) bytes += stream.bytes_read();
  return static_cast<double>(bytes) / static_cast<double>(recording.record_bytes);
}

Statistics Reader::statistics() const { return scanner_->statistics(); }

std::vector<std::string> Reader::damage() const { return scanner_->damage(); }

}  // namespace perfsift::perfdata
