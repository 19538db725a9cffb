// Stubs start on a multiple of 8 and take these forms, where brackets mark what may be absent:
//   [endbr64] [mov $index,%r11d] [bnd] jmp *slot(%rip)   GNU ld, lld and mold
//   mov slot(%rip),%r11                                  lld with retpolines
//   endbr64; push $index                                 the lazy half of a stub in .plt.sec

#include <elf.h>

#include "arch/x86_64/plugin.h"

namespace perfsift::arch::x86_64 {
namespace {

std::optional<isa::PltStub> match_stub(Bytes code, ElfAddress start) {
  constexpr std::string_view push_immediate = "h";  // 0x68
  std::string_view rest = as_text(code);
  const auto take = [&](std::string_view opcode, size_t operand_size) {
    const bool found = rest.starts_with(opcode) && rest.size() >= opcode.size() + operand_size;
    if (found) rest.remove_prefix(opcode.size() + operand_size);
    return found;
  };
  const auto taken = [&] { return code.size() - rest.size(); };
  const auto operand = [&] { return load<int32_t>(code.data() + taken() - 4, std::endian::little); };

  if (take("\xf3\x0f\x1e\xfa", 0) && take(push_immediate, 4))
    return isa::PltStub{.start = start, .relocation_index = static_cast<uint32_t>(operand())};
  take("\x41\xbb", 4);
  take("\xf2", 0);
  if (!take("\xff\x25", 4) && !take("\x4c\x8b\x1d", 4)) return std::nullopt;
  return isa::PltStub{.start = start, .slot = start + taken() + operand()};
}

}  // namespace

std::vector<isa::PltStub> Linkage::plt_stubs(Bytes section, ElfAddress address, const isa::Context&) const {
  std::vector<isa::PltStub> stubs;
  for (size_t offset = 0; offset < section.size(); offset += 8)
    if (const auto stub = match_stub(section.subspan(offset), address + offset)) stubs.push_back(*stub);
  isa::set_stub_sizes(stubs, address + section.size(), 16);
  return stubs;
}

isa::RelocationType Linkage::relocation_type(uint32_t type) const {
  using enum isa::RelocationKind;
  switch (type) {
    case R_X86_64_IRELATIVE: return {Irelative};
    case R_X86_64_RELATIVE: return {Relative};
    case R_X86_64_TPOFF64: return {TlsOffset};
    case R_X86_64_64: return {Absolute, 8};
    case R_X86_64_32:
    case R_X86_64_32S: return {Absolute, 4};
    case R_X86_64_PC64: return {PcRelative, 8};
    case R_X86_64_PC32:
    case R_X86_64_PLT32: return {PcRelative, 4};
    default: return {};
  }
}

}  // namespace perfsift::arch::x86_64
