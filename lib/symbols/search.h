#pragma once

#include "base/lazy.h"
#include "elf/file.h"
#include "symbols/binary_set.h"
#include "symbols/debuginfod.h"
#include "symbols/kallsyms.h"

namespace perfsift::symbols {

// What the binaries of one recording share in looking for their files. Safe to share between threads.
class Search {
 public:
  // Throws Error if a file that the options name cannot be used.
  Search(SearchOptions options, RecordedHost host);

  const SearchOptions& options() const { return options_; }
  const RecordedHost& host() const { return host_; }
  const Debuginfod& debuginfod() const { return debuginfod_; }

  void set_kernel_build_id(const BuildId& id);
  // The recorded one; else the running kernel's, if the recording is from it.
  BuildId kernel_build_id() const;
  bool is_running_kernel() const;
  // A container has another host name and a rebooted machine may have another release, but not both.
  bool is_from_another_machine() const;

  // Where perf's build-id caches would keep `entry` ("elf", "debug", "vdso", "kallsyms") of this binary.
  std::vector<std::string> cache_paths(const BuildId& id, std::string_view entry) const;

  // Each is null if there is none.
  const std::shared_ptr<const elf::File>& given_vmlinux() const { return given_vmlinux_; }
  const Kallsyms* given_kallsyms() const { return given_kallsyms_.get(); }
  const Kallsyms* cached_kallsyms() const;
  // Null too if the recording is from another kernel.
  const Kallsyms* running_kallsyms() const;

 private:
  BuildId recorded_kernel_id() const;
  const BuildId& running_kernel_id() const;

  SearchOptions options_;
  RecordedHost host_;
  Debuginfod debuginfod_;
  std::shared_ptr<const elf::File> given_vmlinux_;
  std::unique_ptr<Kallsyms> given_kallsyms_;
  Lazy<std::unique_ptr<Kallsyms>> cached_kallsyms_;
  Lazy<BuildId> running_kernel_id_;
  mutable std::mutex mutex_;
  BuildId recorded_kernel_id_;
};

// Where debug packages link to the binary with this id, and where they put its debug file.
std::string system_binary_path(const BuildId& id);
std::string system_debug_path(const BuildId& id);

}  // namespace perfsift::symbols
