#pragma once

#include "base/bytes.h"

namespace perfsift::isa {

// The kernel in a boot image. Unpacked, it is an ELF file, or else its memory from _text on.
struct BootPayload {
  enum class Form : uint8_t {
    Plain,
    Compressed,
    CompressedWithin,  // at some multiple of 8 bytes, which only the boot code knows
  };

  Bytes bytes;
  Form form = Form::Plain;
  std::endian byte_order = std::endian::little;
};

}  // namespace perfsift::isa
