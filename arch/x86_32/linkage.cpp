// Stubs take these forms, where brackets mark what may be absent:
//   [endbr32] [mov $offset,%ecx] [bnd] jmp *slot         in code for a fixed place
//   [endbr32] [mov $offset,%ecx] [bnd] jmp *slot(%ebx)   in position-independent code
//   endbr32; push $offset                                the lazy half of a stub in .plt.sec
// The offset is that of an entry in .rel.plt.

#include <elf.h>

#include <algorithm>

#include "arch/x86_32/plugin.h"
#include "elf/file.h"

namespace perfsift::arch::x86_32 {
namespace {

ElfAddress wrapped(ElfAddress base, int64_t distance) {
  return ElfAddress(static_cast<uint32_t>((base + distance).value));
}

bool borders_got(const elf::File& file, ElfAddress address) {
  return std::ranges::any_of(file.sections(), [&](const elf::Section& section) {
    return section.is_got() && address - section.address <= section.size;
  });
}

// By the first `call thunk; add $distance,%ebx` near the start of a section.
std::optional<ElfAddress> got_in_code(const elf::File& file, const elf::Section& section) {
  constexpr size_t farthest = 4096;
  const Bytes stored = file.bytes_at(section.address);
  const Bytes code = stored.first(std::min<uint64_t>({stored.size(), section.size, farthest}));
  for (size_t offset = 0; offset < code.size(); ++offset) {
    x86::StubReader reader(code.subspan(offset));
    if (!reader.take("\xe8", 4) || !reader.take("\x81\xc3", 4)) continue;
    const ElfAddress got = wrapped(section.address + offset + 5, reader.operand());
    if (borders_got(file, got)) return got;
  }
  return std::nullopt;
}

}  // namespace

// Linkers differ in where it points, and a stripped file has no symbol for it, so the code is asked first.
std::optional<ElfAddress> Linkage::global_pointer(const elf::File& file) const {
  for (const std::string_view name : {".init", ".text"})
    if (const elf::Section* section = file.find_section(name))
      if (const std::optional<ElfAddress> got = got_in_code(file, *section)) return got;
  for (const std::string_view name : {".got.plt", ".got"})
    if (const elf::Section* section = file.find_section(name)) return section->address;
  return std::nullopt;
}

std::vector<isa::PltStub> Linkage::plt_stubs(Bytes section, ElfAddress address,
                                             const isa::Context& context) const {
  const auto match = [&](x86::StubReader stub, ElfAddress start) -> std::optional<isa::PltStub> {
    constexpr std::string_view push_immediate = "h";  // 0x68
    if (stub.take("\xf3\x0f\x1e\xfb", 0) && stub.take(push_immediate, 4))
      return isa::PltStub{
          .start = start,
          .relocation_index = static_cast<uint32_t>(stub.operand()) / uint32_t{sizeof(Elf32_Rel)}};
    stub.take("\xb9", 4);
    stub.take("\xf2", 0);
    if (stub.take("\xff\x25", 4)) return isa::PltStub{.start = start, .slot = wrapped({}, stub.operand())};
    if (!context.global_pointer || !stub.take("\xff\xa3", 4)) return std::nullopt;
    return isa::PltStub{.start = start, .slot = wrapped(*context.global_pointer, stub.operand())};
  };
  return x86::find_stubs(section, address, match);
}

isa::RelocationType Linkage::relocation_type(uint32_t type) const {
  using enum isa::RelocationKind;
  switch (type) {
    case R_386_IRELATIVE: return {Irelative};
    case R_386_RELATIVE: return {Relative};
    case R_386_TLS_TPOFF: return {TlsOffset};
    default: return {};
  }
}

}  // namespace perfsift::arch::x86_32
