#pragma once

#include "base/lazy.h"
#include "elf/file.h"
#include "symbols/binary_set.h"
#include "symbols/debuginfod.h"
#include "symbols/evidence.h"
#include "symbols/kernel_search.h"

namespace perfsift::symbols {

// What the binaries of one recording share in looking for their files. Safe to share between threads.
class Search {
 public:
  // Throws Error if a file that the options name cannot be used.
  Search(SearchOptions options, RecordedHost host);

  const SearchOptions& options() const { return options_; }
  const RecordedHost& host() const { return host_; }
  const FileHost& file_host() const { return *options_.file_host; }
  const Debuginfod& debuginfod() const { return debuginfod_; }
  Evidence& evidence() { return evidence_; }
  const Evidence& evidence() const { return evidence_; }
  // `--symfs /` says that this machine's files are the recorded ones, whatever their inodes and dates.
  bool trusts_local_files() const { return options_.symfs == "/"; }

  void set_kernel_build_id(const BuildId& id);
  // The recorded one; else the running kernel's, if the recording is from it.
  BuildId kernel_build_id() const;
  bool is_running_kernel() const;
  // That of a module of the running kernel, or with an empty name its own. Empty if there is none.
  BuildId loaded_build_id(const std::string& module) const;
  // A container has another host name and a rebooted machine may have another release, but not both.
  bool is_from_another_machine() const;

  // Each of `paths` under the folder of --symfs; none without that option.
  std::vector<std::string> under_symfs(std::span<const std::string> paths) const;
  // Where perf's build-id caches would keep `entry` ("elf", "debug", "vdso", "kallsyms") of this binary.
  std::vector<std::string> cache_paths(const BuildId& id, std::string_view entry) const;

  KernelSearch& kernel() { return kernel_; }
  const KernelSearch& kernel() const { return kernel_; }

 private:
  struct HostMatch {
    bool hostname = false;
    bool os_release = false;
    bool arch = false;
  };

  const HostMatch& host_match() const;
  BuildId recorded_kernel_id() const;
  const BuildId& running_kernel_id() const;

  SearchOptions options_;
  RecordedHost host_;
  Debuginfod debuginfod_;
  Evidence evidence_{file_host()};
  KernelSearch kernel_{*this};
  Lazy<HostMatch> host_match_;
  Lazy<BuildId> running_kernel_id_;
  mutable std::mutex mutex_;
  BuildId recorded_kernel_id_;
};

// Empty unless it is in hex.
BuildId parse_build_id(std::string_view hex);

// Where debug packages link to the binary with this id, and where they put its debug file.
std::string system_binary_path(const BuildId& id);
std::string system_debug_path(const BuildId& id);

}  // namespace perfsift::symbols
