#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "base/hash.h"
#include "base/lazy.h"
#include "base/wall_time.h"
#include "symbols/binary.h"

namespace perfsift::symbols {

// One of the files that had some path.
struct FileAtPath {
  FileId id;
  uint64_t code_size = 0;
};

// What only the whole of a recording tells, and so takes a pass of its own. Times are the recording's.
struct Survey {
  struct Sampled {
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
  };
  // The last process with some pid.
  struct JitProcess {
    uint64_t start = 0;
    bool has_exited = false;
    HashMap<ElfAddress, Sampled> addresses;
  };

  // Adds the file unless it is known.
  static void add_file(std::vector<FileAtPath>& files, const FileAtPath& file);

  uint64_t first_time = UINT64_MAX;  // of the samples
  uint64_t last_time = 0;
  size_t chain_limit = 0;  // the most frames that the kernel gave a sample; 0 if the file could not be read
  HashMap<std::string, std::vector<FileAtPath>> files;  // by path, in the order of their first maps
  HashMap<int32_t, JitProcess> jit_processes;
};

// What is known of when a recording was made.
struct RecordingDates {
  // Of its file. Copying it or running `perf inject` makes them later.
  std::optional<WallTime> created;
  std::optional<WallTime> finished;
  // When the recording's clock showed 0. Only `perf record -k` stores it.
  std::optional<WallTime> clock_start;
  bool is_clock_monotonic = false;
};

// The facts of a recording that tell whether a file is the recorded one, where no map record has its build
// id. Safe to share between threads.
class Evidence {
 public:
  explicit Evidence(const FileHost& file_host) : file_host_(file_host) {}

  // `take_survey` is null for a pipe. Call this before any binary is used.
  void describe(const RecordingDates& dates, std::function<Survey()> take_survey);
  // `number` is the id's position among the recording's, so that a second reading adds none.
  void list_build_id(size_t number, const std::string& path, const BuildId& id);
  // The listed ids are from `perf inject`, which may have read them long after the recording.
  void note_injected_build_ids() { has_injected_build_ids_ = true; }
  void note(const BinaryIdentity& binary);

  // One for each file of this path that had samples and a build id.
  std::vector<BuildId> listed_build_ids(std::string_view path) const;
  bool has_injected_build_ids() const { return has_injected_build_ids_; }
  // In the order of their first maps.
  std::vector<FileAtPath> files_at(std::string_view path) const;
  // Whether a later process with the same pid had JIT code too.
  bool is_pid_reused(const BinaryIdentity& jit) const;
  // Null for a pipe. It is slow the first time.
  const Survey* survey() const;
  bool has_survey() const { return survey_.ready(); }

  const RecordingDates& dates() const { return dates_; }
  // Whether `when` is certainly after, or before, the moment that the recording calls `time`.
  bool is_after(WallTime when, uint64_t time) const;
  bool is_before(WallTime when, uint64_t time) const;
  // Whether the file was there at that moment and has changed since. This needs no date of the recording.
  bool is_changed_later_in_this_boot(const std::string& path, uint64_t time) const;

 private:
  std::optional<WallTime> latest_date_of(uint64_t time) const;

  const FileHost& file_host_;
  RecordingDates dates_;
  std::function<Survey()> take_survey_;
  Lazy<Survey> survey_;
  std::atomic<bool> has_injected_build_ids_ = false;

  mutable std::mutex mutex_;
  HashMap<std::string, std::vector<BuildId>> build_ids_;
  size_t build_id_count_ = 0;
  HashMap<std::string, std::vector<FileAtPath>> files_so_far_;
  HashMap<int32_t, uint64_t> last_jit_start_;  // by pid
};

}  // namespace perfsift::symbols
