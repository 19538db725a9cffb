#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/lazy.h"
#include "base/workers.h"
#include "symbols/binary.h"
#include "symbols/file_host.h"

namespace perfsift::symbols {

class Evidence;
class Kallsyms;
struct StoredMember;

struct DownloadProgress {
  std::string_view name;  // of the binary
  uint64_t received = 0;
  uint64_t total = 0;  // 0 while unknown
  bool finished = false;
};

// Where to look for binaries. Empty means not given.
struct SearchOptions {
  std::string symfs;
  std::string kallsyms;
  std::string vmlinux;
  std::string build_id_cache;  // perf's, usually ~/.debug
  bool force = false;          // accept JIT maps that another user owns
  // Called now and then while debuginfod fetches a file, by one thread at a time.
  std::function<void(const DownloadProgress&)> on_download;
  // Copies of these options share the running kernel's list, which is slow to read.
  std::shared_ptr<Lazy<std::shared_ptr<const Kallsyms>>> running_kallsyms =
      std::make_shared<Lazy<std::shared_ptr<const Kallsyms>>>();
  std::shared_ptr<const FileHost> file_host = std::make_shared<FileHost>();
  Workers workers{1};  // for unpacking the files of a pack, and for a survey
};

// The machine that made the recording, to tell whether the running kernel and its vDSO are the same
// when the recording has no build id for them.
struct RecordedHost {
  std::string hostname;
  std::string os_release;
  std::string arch;
};

// The binaries of one recording.
class BinarySet {
 public:
  // Throws Error if a file that the options name cannot be used.
  BinarySet(SearchOptions options, RecordedHost host);
  ~BinarySet();

  const SearchOptions& options() const;
  Evidence& evidence();

  // The same id for the same file, JIT map or piece of the kernel. Cheap: it opens nothing.
  // Not safe while another thread uses this set, though other threads may use its binaries.
  BinaryId intern(const BinaryIdentity& identity);
  // The library that `file` holds at `offset`, if it is a zip file; else null. As safe as intern().
  const StoredMember* member_at(const BinaryIdentity& file, FileOffset offset);
  // The reference lives as long as the set.
  const Binary& operator[](BinaryId id) const;
  size_t size() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfsift::symbols
