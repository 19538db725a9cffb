#pragma once

#include <optional>

#include "perfdata/change.h"
#include "perfdata/header.h"
#include "symbols/binary.h"

namespace perfsift::profile {

// What a map record maps.
struct MappedBinary {
  symbols::BinaryIdentity identity;
  RuntimeAddress start;
  RuntimeAddress end;
  FileOffset offset;  // of `start`, in the sense of the binary's kind
  bool is_injected = false;
};

MappedBinary identify_user_map(const perfdata::Mmap& map, const perfdata::Header& header);
MappedBinary identify_kernel_map(const perfdata::Mmap& map, const perfdata::Header& header);

}  // namespace perfsift::profile
