#pragma once

#include <optional>

#include "base/address.h"
#include "base/bytes.h"
#include "base/function_ref.h"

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

class BootFormat {
 public:
  virtual ~BootFormat() = default;

  // Empty unless `image` is a boot image of this architecture. Only its headers are looked at.
  virtual std::optional<BootPayload> payload(Bytes image) const = 0;
  // Does to the addresses within a kernel what its boot code does when it moves it by `shift`. `payload` is
  // unpacked, and an ELF file. False if that lacks what it takes.
  virtual bool move_kernel(Bytes /*payload*/, uint64_t /*shift*/,
                           FunctionRef<std::span<uint8_t>(ElfAddress)> /*memory_at*/) const {
    return true;
  }
};

}  // namespace perfsift::isa
