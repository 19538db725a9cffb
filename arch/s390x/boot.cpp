// A bzImage is the low memory of a machine that starts, then the boot code with its entry at 0x10000, and
// last the kernel's memory, compressed.

#include "arch/s390x/plugin.h"

namespace perfsift::arch::s390x {

std::optional<isa::BootPayload> BootFormat::payload(Bytes image) const {
  constexpr size_t magic_offset = 0x10008;
  if (image.size() < magic_offset || !as_text(image).substr(magic_offset).starts_with("S390EP"))
    return std::nullopt;
  return isa::BootPayload{image.subspan(magic_offset), isa::BootPayload::Form::CompressedWithin,
                          std::endian::big};
}

}  // namespace perfsift::arch::s390x
