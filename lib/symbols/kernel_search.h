#pragma once

#include <vector>

#include "base/lazy.h"
#include "elf/file.h"
#include "symbols/kallsyms.h"

namespace perfsift::symbols {

// What the kernel and the modules of one recording share in looking for their files. Safe to share between
// threads.
class KernelSearch {
 public:
  // Throws Error if a file that the options name cannot be used.
  explicit KernelSearch(const Search& search);

  // Learns of a binary of the recording, which must outlive this.
  void add(const Binary& binary);
  // Null if the recording has no map of it.
  const Binary* core() const;
  std::vector<const BinaryIdentity*> modules() const;

  // Whether -k names a boot image. It is unpacked only when it is needed.
  bool has_given_boot_image() const { return has_given_boot_image_; }
  // The given list is that of `perf record --kcore`, with the code beside it.
  bool has_kcore() const { return !kcore_path_.empty(); }
  // Throws Error if it is damaged.
  const elf::File& kcore() const;

  // Each is null if there is none.
  const std::shared_ptr<const elf::File>& given_vmlinux() const { return given_vmlinux_; }
  const Kallsyms* given_kallsyms() const { return given_kallsyms_.get(); }
  const Kallsyms* cached_kallsyms() const;
  // Null too if the recording is from another kernel.
  const Kallsyms* running_kallsyms() const;

 private:
  void open_given_image(const std::string& path);

  const Search& search_;
  bool has_given_boot_image_ = false;
  std::string kcore_path_;
  Lazy<std::unique_ptr<elf::File>> kcore_;
  std::shared_ptr<const elf::File> given_vmlinux_;
  std::unique_ptr<Kallsyms> given_kallsyms_;
  Lazy<std::unique_ptr<Kallsyms>> cached_kallsyms_;
  mutable std::mutex mutex_;
  const Binary* core_ = nullptr;
  std::vector<const BinaryIdentity*> modules_;
};

}  // namespace perfsift::symbols
