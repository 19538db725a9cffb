#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "base/lazy.h"
#include "base/workers.h"
#include "perfdata/reader.h"
#include "profile/machine.h"
#include "symbols/binary_set.h"

namespace perfsift::unwind {
class CallSites;
}

namespace perfsift::profile {

// A run of samples for one thread to work on.
struct Slice {
  size_t number = 0;           // counts from 0 through the recording
  size_t machine_version = 0;  // what a thread has learnt from the machine holds while this stays the same
  std::span<const perfdata::SampleRef> samples;
  std::span<const perfdata::Change> changes;  // of the same time, in order
};

// Gets the share that has been read, where it is known.
using ProgressListener = std::function<void(std::optional<double>)>;

struct ReplayOptions {
  perfdata::SampleOrder order = perfdata::SampleOrder::Any;
  perfdata::Switches switches = perfdata::Switches::Skipped;
  size_t slice_work = 128 << 10;  // about the bytes of records in a slice
  bool wants_symbols = true;
  // Whether to start on the kernel's symbols, which are slow to read, ahead of need.
  bool preloads_kernel = wants_symbols;
  bool preloads_only_with_code = false;
  ProgressListener on_progress;
  // For a task that must wait for those symbols: meanwhile this gets the first slices ahead of their turn.
  std::function<void(const Slice&, unsigned worker)> warm_up;
};

// One open recording with its machine and binaries.
class Session {
 public:
  // Throws Error if `path` is no recording or a file in `search` cannot be used.
  Session(const std::string& path, symbols::SearchOptions search);
  ~Session();

  // A second reading of the file, with the same binaries. The two must not be replayed at the same time.
  std::shared_ptr<Session> read_again() const;

  const std::string& path() const { return path_; }
  const perfdata::Header& header() const { return reader_.header(); }
  const perfdata::Reader& reader() const { return reader_; }
  const Machine& machine() const { return machine_; }
  const symbols::BinarySet& binaries() const { return *binaries_; }
  unwind::CallSites& call_sites() const { return *call_sites_; }
  // Null for a machine without a plugin.
  const isa::Arch* arch() const;
  // The recorded one, or else the usual one of the machine's architecture.
  uint32_t cache_line_size() const;
  // See find_chain_limit().
  std::optional<size_t> chain_limit() const;

  // Reads the recording, once, and hands out its slices while the machine can answer for them.
  void replay(const Workers& workers, const ReplayOptions& options,
              FunctionRef<void(const Slice&, unsigned worker)> task);

 private:
  class Replay;

  Session(const std::string& path, const Session& earlier);

  void preload_kernel(const Workers& workers, bool only_with_code);

  std::string path_;
  perfdata::Reader reader_;
  std::shared_ptr<symbols::BinarySet> binaries_;
  std::shared_ptr<unwind::CallSites> call_sites_;  // in those binaries
  Machine machine_;
  std::atomic<bool> is_loading_kernel_ = false;
  Lazy<std::optional<size_t>> chain_limit_;
  Workers::BackgroundTask kernel_loader_;
};

}  // namespace perfsift::profile
