#pragma once

#include <optional>

#include "perfdata/change.h"
#include "perfdata/header.h"
#include "profile/map_tree.h"

namespace perfsift::profile {

// What a map record maps. The mapping has no binary yet.
struct MappedBinary {
  symbols::BinaryIdentity identity;
  Mapping mapping;
};

enum class MapOwner : uint8_t { Kernel, Process, Guest };
MapOwner owner_of(const perfdata::Mmap& map, const perfdata::Stamp& stamp);

MappedBinary identify_user_map(const perfdata::Mmap& map);
MappedBinary identify_kernel_map(const perfdata::Mmap& map, const perfdata::Header& header);
symbols::BinaryIdentity jit_map_of(int32_t pid);

}  // namespace perfsift::profile
