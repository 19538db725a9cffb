#pragma once

#include "base/bytes.h"

namespace perfsift::elf {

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
