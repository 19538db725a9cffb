#include "isa/linkage.h"

#include <algorithm>

namespace perfsift::isa {

void set_stub_sizes(std::span<PltStub> stubs, ElfAddress end, uint32_t limit) {
  for (size_t index = 0; index < stubs.size(); ++index) {
    const ElfAddress next = index + 1 < stubs.size() ? stubs[index + 1].start : end;
    stubs[index].size = static_cast<uint32_t>(std::min<uint64_t>(next - stubs[index].start, limit));
  }
}

void Linkage::apply(const Fixup& fixup) const {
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
