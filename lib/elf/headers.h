#pragma once

#include "elf/file.h"

namespace perfsift::elf {

// All that an ELF file's headers say. It is read in one go because libelf handles cannot be shared
// between threads.
struct Headers {
  uint16_t machine = 0;
  uint16_t type = 0;
  std::endian byte_order = std::endian::little;
  unsigned address_size = 8;
  std::vector<Section> sections;
  std::vector<Segment> segments;
  BuildId build_id;
  std::optional<ElfAddress> frame_index;
};

// Throws Error unless `bytes` are a whole ELF file. The result points into them.
Headers read_headers(Bytes bytes, const std::string& name);

// The GNU build id among `notes`; empty if there is none.
BuildId find_build_id(Bytes notes, std::endian order);

}  // namespace perfsift::elf
