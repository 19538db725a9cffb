#pragma once

#include <optional>

#include "dwarf/frame_sections.h"
#include "elf/cie.h"

namespace perfsift::dwarf {

// libdw keeps a rule for each register up to the highest that call-frame instructions name, and a copy of
// them all for each state that they remember. A few damaged bytes would cost it gigabytes.
class FrameGuard {
 public:
  FrameGuard() = default;
  // libdw must see these sections and no others. `file` must outlive this.
  FrameGuard(const elf::File& file, const FrameSections& sections);

  // Whether libdw may be asked about `address`. Without a search table, the first call checks all entries.
  bool allows(ElfAddress address);

 private:
  elf::FrameEntry entry_at(uint64_t offset) const;
  ByteReader reader() const { return {entries_, order_, "call-frame information"}; }
  bool is_ruinous(elf::FrameEntry entry) const;

  Bytes entries_;
  std::endian order_ = std::endian::native;
  unsigned address_size_ = 8;
  bool is_eh_frame_ = false;
  Bytes search_table_;
  ElfAddress table_base_;
  ElfAddress entries_address_;
  std::optional<bool> allows_all_;
};

}  // namespace perfsift::dwarf
