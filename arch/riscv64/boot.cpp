// An Image is the kernel's memory as it is, and its first 64 bytes are a header for the boot loader.

#include "arch/riscv64/plugin.h"

namespace perfsift::arch::riscv64 {

std::optional<isa::BootPayload> BootFormat::payload(Bytes image) const {
  constexpr size_t magic_offset = 56;
  if (image.size() < 64 || !as_text(image).substr(magic_offset).starts_with("RSC\x05")) return std::nullopt;
  return isa::BootPayload{image};
}

}  // namespace perfsift::arch::riscv64
