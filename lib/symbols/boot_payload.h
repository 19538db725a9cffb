#pragma once

// Takes a kernel out of the wrappings that it is installed in.

#include <string>
#include <vector>

#include "base/bytes.h"

namespace perfsift::isa {
struct Arch;
}

namespace perfsift::symbols {

struct UnpackedKernel {
  // An ELF file, or else the kernel's memory from _text on.
  std::vector<uint8_t> bytes;
  // These two are for the latter.
  const isa::Arch* arch = nullptr;
  std::endian byte_order = std::endian::little;
};

// Looks only at the first few bytes.
bool is_boot_image(Bytes file);
// Throws an Error that names `path` if it is no boot image or ELF file, or is damaged.
UnpackedKernel unpack_kernel(Bytes file, const std::string& path);

}  // namespace perfsift::symbols
