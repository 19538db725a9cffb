// A stub is `[std r2,24(r1)]; [addis r12,r2,high]; ld r12,low(r12 or r2); mtctr r12; bctr`. In code for
// POWER10, `pld r12,slot@pcrel` takes the place of the two in the middle.

#include <elf.h>

#include "arch/ppc64le/encoding.h"
#include "arch/ppc64le/plugin.h"
#include "elf/file.h"

namespace perfsift::arch::ppc64le {
namespace {

// The stub whose last two instructions are at `offset`.
std::optional<isa::PltStub> stub_ending_at(Bytes code, size_t offset, ElfAddress address,
                                           std::optional<ElfAddress> toc) {
  constexpr uint32_t save_toc = 0xf8410018;
  const auto before = [&](size_t words) {
    return offset >= 4 * words ? word_at(&code[offset - 4 * words]) : 0;
  };
  const uint32_t fetch = before(1);
  const uint32_t high = before(2);
  const bool is_ld_r12 = (fetch & 0xffe00003) == 0xe9800000;
  size_t words = 2;
  ElfAddress slot;
  if (high >> 18 == 0x04100000 >> 18 && fetch >> 16 == 0xe580) {
    slot = address + offset - 8 + prefixed_immediate(high, fetch);
  } else if (toc && is_ld_r12 && ra(fetch) == toc_register) {
    slot = *toc + immediate(fetch);
    words = 1;
  } else if (toc && is_ld_r12 && primary(high) == addis_opcode && ra(high) == toc_register &&
             rt(high) == ra(fetch)) {
    slot = *toc + immediate(high) * 0x10000 + immediate(fetch);
  } else {
    return std::nullopt;
  }
  if (before(words + 1) == save_toc) ++words;
  return isa::PltStub{address + offset - 4 * words, static_cast<uint32_t>(4 * words + 8), slot};
}

// A module's TOC pointer is 0, so a distance from it is an address.
std::optional<uint32_t> patched(uint32_t word, const isa::Fixup& fixup) {
  constexpr uint32_t rel24_notoc = 116;
  const uint64_t distance = fixup.value - fixup.place.value;
  switch (fixup.type) {
    case R_PPC64_REL24:
    case rel24_notoc: return with_field(word, 2, 24, distance >> 2);
    case R_PPC64_REL14: return with_field(word, 2, 14, distance >> 2);
    case R_PPC64_TOC16_HA: return with_field(word, 0, 16, (fixup.value + 0x8000) >> 16);
    case R_PPC64_TOC16:
    case R_PPC64_TOC16_LO: return with_field(word, 0, 16, fixup.value);
    case R_PPC64_TOC16_DS:
    case R_PPC64_TOC16_LO_DS: return word | (static_cast<uint32_t>(fixup.value) & 0xfffc);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<ElfAddress> Linkage::global_pointer(const elf::File& file) const {
  if (file.type() == ET_REL) return ElfAddress();
  const elf::Section* got = file.find_section(".got");
  return got != nullptr ? std::optional(got->address + 0x8000) : std::nullopt;
}

std::vector<isa::PltStub> Linkage::plt_stubs(Bytes code, ElfAddress address,
                                             const isa::Context& context) const {
  constexpr uint64_t mtctr_r12_bctr = 0x4e800420'7d8903a6;
  std::vector<isa::PltStub> stubs;
  for (size_t offset = 4; offset + 8 <= code.size(); offset += 4)
    if (load<uint64_t>(&code[offset], std::endian::little) == mtctr_r12_bctr)
      if (const auto stub = stub_ending_at(code, offset, address, context.global_pointer))
        stubs.push_back(*stub);
  return stubs;
}

isa::RelocationType Linkage::relocation_type(uint32_t type) const {
  using enum isa::RelocationKind;
  switch (type) {
    case R_PPC64_IRELATIVE: return {Irelative};
    case R_PPC64_RELATIVE: return {Relative};
    case R_PPC64_TPREL64: return {TlsOffset};
    case R_PPC64_ADDR64: return {Absolute, 8};
    case R_PPC64_ADDR32: return {Absolute, 4};
    case R_PPC64_REL64: return {PcRelative, 8};
    case R_PPC64_REL32: return {PcRelative, 4};
    default: return {};
  }
}

void Linkage::apply(const isa::Fixup& fixup) const {
  constexpr uint32_t pcrel34 = 132;
  uint8_t* const place = fixup.bytes.data();
  if (fixup.type == pcrel34 && fixup.bytes.size() >= 8) {
    const uint64_t distance = fixup.value - fixup.place.value;
    store(place, with_field(word_at(place), 0, 18, distance >> 16), std::endian::little);
    store(place + 4, with_field(word_at(place + 4), 0, 16, distance), std::endian::little);
  } else if (const auto word = fixup.bytes.size() >= 4 ? patched(word_at(place), fixup) : std::nullopt) {
    store(place, *word, std::endian::little);
  } else {
    isa::Linkage::apply(fixup);
  }
}

}  // namespace perfsift::arch::ppc64le
