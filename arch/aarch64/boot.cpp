// An Image is the kernel's memory as it is, and its first 64 bytes are a header for the boot loader.

#include "arch/aarch64/plugin.h"

namespace perfsift::arch::aarch64 {

std::optional<isa::BootPayload> BootFormat::payload(Bytes image) const {
  constexpr size_t flags_offset = 24;
  constexpr size_t magic_offset = 56;
  if (image.size() < 64 || !as_text(image).substr(magic_offset).starts_with("ARMd")) return std::nullopt;
  return isa::BootPayload{image, isa::BootPayload::Form::Plain,
                          (image[flags_offset] & 1) != 0 ? std::endian::big : std::endian::little};
}

}  // namespace perfsift::arch::aarch64
