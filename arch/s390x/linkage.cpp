// Every linker's stub starts with `larl %r1,slot; lg %r1,0(%r1)`, and takes 16 or 32 bytes.

#include <elf.h>

#include "arch/s390x/plugin.h"

namespace perfsift::arch::s390x {

std::vector<isa::PltStub> Linkage::plt_stubs(Bytes section, ElfAddress address, const isa::Context&) const {
  constexpr std::string_view larl_r1 = "\xc0\x10";
  constexpr std::string_view lg_r1("\xe3\x10\x10\x00\x00\x04", 6);
  std::vector<isa::PltStub> stubs;
  for (size_t offset = 0; offset + 12 <= section.size(); offset += 8) {
    const std::string_view code = as_text(section.subspan(offset, 12));
    if (!code.starts_with(larl_r1) || !code.ends_with(lg_r1)) continue;
    const int64_t halfwords = load<int32_t>(&section[offset + 2], std::endian::big);
    stubs.push_back({.start = address + offset, .slot = address + offset + 2 * halfwords});
  }
  isa::set_stub_sizes(stubs, address + section.size(), 32);
  return stubs;
}

isa::RelocationType Linkage::relocation_type(uint32_t type) const {
  using enum isa::RelocationKind;
  switch (type) {
    case R_390_IRELATIVE: return {Irelative};
    case R_390_RELATIVE: return {Relative};
    case R_390_TLS_TPOFF: return {TlsOffset};
    case R_390_64: return {Absolute, 8};
    case R_390_32: return {Absolute, 4};
    case R_390_PC64: return {PcRelative, 8};
    case R_390_PC32: return {PcRelative, 4};
    case R_390_PC32DBL:
    case R_390_PLT32DBL: return {PcRelative, 4, 1};
    case R_390_PC16DBL:
    case R_390_PLT16DBL: return {PcRelative, 2, 1};
    default: return {};
  }
}

}  // namespace perfsift::arch::s390x
