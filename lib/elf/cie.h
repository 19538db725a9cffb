#pragma once

#include <optional>

#include "base/bytes.h"

namespace perfsift::elf {

// An entry of .eh_frame or .debug_frame.
struct FrameEntry {
  // Reads the entry at the position of `section`, and steps past it. Throws Error for damage.
  static FrameEntry take(ByteReader& section, bool is_eh_frame);

  ByteReader body;              // past the id; at its end for a terminator
  std::optional<uint64_t> cie;  // of an FDE, the offset of its CIE
};

// A common information entry of .eh_frame or .debug_frame. Its functions throw Error for damage.
struct Cie {
  // `entry` is just past the id.
  Cie(ByteReader entry, unsigned file_address_size);

  // A start or a size of code in one of its FDEs, without what it may be relative to.
  uint64_t read_address(ByteReader& reader) const;

  unsigned address_size;
  uint8_t address_encoding = 0;        // DW_EH_PE_*
  bool has_augmentation_data = false;  // as then have its FDEs, after their size
  Bytes instructions;
};

}  // namespace perfsift::elf
