// A stub is `[bti c] adrp x16,page; ldr x17,[x16,#offset]`, and reaches `br x17` within 24 bytes. The
// section's header has the same pair, after `stp x16,x30,[sp,#-16]!`.

#include <elf.h>

#include "arch/aarch64/encoding.h"
#include "arch/aarch64/plugin.h"

namespace perfsift::arch::aarch64 {
namespace {

std::optional<uint32_t> patched(uint32_t word, const isa::Fixup& fixup) {
  const uint64_t distance = fixup.value - fixup.place.value;
  const auto with_adr = [&](uint64_t value) {
    return with_field(with_field(word, 29, 2, value), 5, 19, value >> 2);
  };
  const auto with_page_offset = [&](unsigned scale) {
    return with_field(word, 10, 12, (fixup.value & 0xfff) >> scale);
  };
  switch (fixup.type) {
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26: return with_field(word, 0, 26, distance >> 2);
    case R_AARCH64_CONDBR19:
    case R_AARCH64_LD_PREL_LO19: return with_field(word, 5, 19, distance >> 2);
    case R_AARCH64_TSTBR14: return with_field(word, 5, 14, distance >> 2);
    case R_AARCH64_ADR_PREL_LO21: return with_adr(distance);
    case R_AARCH64_ADR_PREL_PG_HI21:
    case R_AARCH64_ADR_PREL_PG_HI21_NC: return with_adr((fixup.value >> 12) - (fixup.place.value >> 12));
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC: return with_page_offset(0);
    case R_AARCH64_LDST16_ABS_LO12_NC: return with_page_offset(1);
    case R_AARCH64_LDST32_ABS_LO12_NC: return with_page_offset(2);
    case R_AARCH64_LDST64_ABS_LO12_NC: return with_page_offset(3);
    case R_AARCH64_LDST128_ABS_LO12_NC: return with_page_offset(4);
    default: return std::nullopt;
  }
}

}  // namespace

std::vector<isa::PltStub> Linkage::plt_stubs(Bytes section, ElfAddress address, const isa::Context&) const {
  constexpr uint32_t bti_c = 0xd503245f;
  constexpr uint32_t stp_x16_x30 = 0xa9bf7bf0;
  constexpr uint32_t ldr_x17_from_x16 = 0xf9400211;
  std::vector<isa::PltStub> stubs;
  for (size_t offset = 0; offset + 8 <= section.size(); offset += 4) {
    const uint32_t before = offset > 0 ? word_at(&section[offset - 4]) : 0;
    const uint32_t page = word_at(&section[offset]);
    const uint32_t fetch = word_at(&section[offset + 4]);
    if (!is_adrp(page) || field(page, 0, 5) != 16 || before == stp_x16_x30) continue;
    if (with_field(fetch, 10, 12, 0) != ldr_x17_from_x16) continue;
    stubs.push_back({.start = address + offset - (before == bti_c ? 4 : 0),
                     .slot = adrp_page(page, address + offset) + uint64_t{8} * field(fetch, 10, 12)});
  }
  const uint64_t stride = stubs.size() > 1 ? stubs[1].start - stubs[0].start : 24;
  isa::set_stub_sizes(stubs, address + section.size(), stride == 16 ? 16 : 24);
  return stubs;
}

isa::RelocationType Linkage::relocation_type(uint32_t type) const {
  using enum isa::RelocationKind;
  switch (type) {
    case R_AARCH64_IRELATIVE: return {Irelative};
    case R_AARCH64_RELATIVE: return {Relative};
    case R_AARCH64_TLS_TPREL: return {TlsOffset};
    case R_AARCH64_ABS64: return {Absolute, 8};
    case R_AARCH64_ABS32: return {Absolute, 4};
    case R_AARCH64_PREL64: return {PcRelative, 8};
    case R_AARCH64_PREL32: return {PcRelative, 4};
    default: return {};
  }
}

void Linkage::apply(const isa::Fixup& fixup) const {
  const auto word = fixup.bytes.size() >= 4 ? patched(word_at(fixup.bytes.data()), fixup) : std::nullopt;
  if (word)
    store(fixup.bytes.data(), *word, std::endian::little);
  else
    isa::Linkage::apply(fixup);
}

}  // namespace perfsift::arch::aarch64
