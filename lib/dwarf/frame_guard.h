#pragma once

#include <optional>

#include "elf/cie.h"
#include "elf/file.h"

namespace perfsift::dwarf {

// libdw keeps a rule for each register up to the highest that call-frame instructions name, and a copy of
// them all for each state that they remember. A few damaged bytes would cost it gigabytes.
class FrameGuard {
 public:
  FrameGuard() = default;
  // For ".eh_frame" or ".debug_frame". `file` must outlive this.
  FrameGuard(const elf::File& file, std::string_view section);

  // Whether libdw may be asked about `address`. Without a search table, the first call checks all entries.
  bool allows(ElfAddress address);

 private:
  void find_search_table(const elf::File& file);
  elf::FrameEntry entry_at(uint64_t offset) const;
  ByteReader reader() const { return {entries_, order_, "call-frame information"}; }
  bool is_ruinous(elf::FrameEntry entry) const;

  Bytes entries_;
  std::endian order_ = std::endian::native;
  unsigned address_size_ = 8;
  bool is_eh_frame_ = false;
  Bytes search_table_;  // pairs of the start of some code and of its FDE, from `table_base_`
  ElfAddress table_base_;
  ElfAddress entries_address_;
  std::optional<bool> allows_all_;
};

}  // namespace perfsift::dwarf
