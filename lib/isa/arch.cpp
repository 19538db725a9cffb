#include "isa/arch.h"

namespace perfsift::isa {

void Arch::apply(const Fixup& fixup) const {
  const auto [kind, width, shift] = relocation_type(fixup.type);
  if (kind != RelocationKind::Absolute && kind != RelocationKind::PcRelative) return;
  if (fixup.bytes.size() < width) return;
  const uint64_t value =
      (fixup.value - (kind == RelocationKind::PcRelative ? fixup.place.value : 0)) >> shift;
  for (unsigned byte = 0; byte < width; ++byte) {
    const unsigned position = fixup.order == std::endian::little ? byte : width - 1 - byte;
    fixup.bytes[position] = static_cast<uint8_t>(value >> (8 * byte));
  }
}

}  // namespace perfsift::isa
