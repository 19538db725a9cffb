// Stubs take these forms, where brackets mark what may be absent:
//   [endbr64] [mov $index,%r11d] [bnd] jmp *slot(%rip)   GNU ld, lld and mold
//   mov slot(%rip),%r11                                  lld with retpolines
//   endbr64; push $index                                 the lazy half of a stub in .plt.sec

#include <elf.h>

#include "arch/x86_64/plugin.h"

namespace perfsift::arch::x86_64 {
namespace {

std::optional<isa::PltStub> match_stub(x86::StubReader stub, ElfAddress start) {
  constexpr std::string_view push_immediate = "h";  // 0x68
  if (stub.take("\xf3\x0f\x1e\xfa", 0) && stub.take(push_immediate, 4))
    return isa::PltStub{.start = start, .relocation_index = static_cast<uint32_t>(stub.operand())};
  stub.take("\x41\xbb", 4);
  stub.take("\xf2", 0);
  if (!stub.take("\xff\x25", 4) && !stub.take("\x4c\x8b\x1d", 4)) return std::nullopt;
  return isa::PltStub{.start = start, .slot = start + stub.taken() + stub.operand()};
}

}  // namespace

std::vector<isa::PltStub> Linkage::plt_stubs(Bytes section, ElfAddress address, const isa::Context&) const {
  return x86::find_stubs(section, address,
                         [](x86::StubReader stub, ElfAddress start) { return match_stub(stub, start); });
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
