#pragma once

#include "arch/x86/code.h"

namespace perfsift::arch::x86_32 {

const isa::Arch& plugin();

constexpr x86::RegisterNumbers numbers = x86::numbers_in(x86::Mode::Bits32);

class Linkage final : public isa::Linkage {
 public:
  std::optional<ElfAddress> global_pointer(const elf::File& file) const override;
  std::vector<isa::PltStub> plt_stubs(Bytes section, ElfAddress address,
                                      const isa::Context& context) const override;
  isa::RelocationType relocation_type(uint32_t type) const override;
};

const isa::StackConvention& stack_convention();

// It also follows the address of the GOT through a function, and so gives targets to the operands that use
// it.
class Disassembler final : public x86::Disassembler {
 public:
  Disassembler() : x86::Disassembler(x86::Mode::Bits32) {}

  std::vector<isa::Instruction> decode(Bytes code, ElfAddress address,
                                       const isa::Context& context) const override;
};

}  // namespace perfsift::arch::x86_32
