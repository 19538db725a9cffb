#pragma once

#include "symbols/jit_records.h"

namespace perfsift::symbols {

// The unwind rules of all functions of a dump, linked into the two sections that an ELF file would have.
struct JitFrames {
  // They start at `start`, and describe each function at the address of its offset in the dump.
  JitFrames(const JitRecords& records, unsigned address_size, ElfAddress start);

  ElfAddress entries_address;
  std::vector<uint8_t> entries;  // .eh_frame
  ElfAddress index_address;
  std::vector<uint8_t> index;  // .eh_frame_hdr
};

}  // namespace perfsift::symbols
