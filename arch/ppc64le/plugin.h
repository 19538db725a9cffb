#pragma once

#include "isa/arch.h"
#include "isa/effects.h"

namespace perfsift::arch::ppc64le {

class Linkage final : public isa::Linkage {
 public:
  std::optional<ElfAddress> global_pointer(const elf::File& file) const override;
  std::vector<isa::PltStub> plt_stubs(Bytes code, ElfAddress address,
                                      const isa::Context& context) const override;
  unsigned longest_stub_among_functions() const override { return 32; }
  isa::RelocationType relocation_type(uint32_t type) const override;
  void apply(const isa::Fixup& fixup) const override;
};

const isa::StackConvention& stack_convention();

class Disassembler final : public isa::Disassembler {
 public:
  std::vector<isa::Instruction> decode(Bytes code, ElfAddress address,
                                       const isa::Context& context) const override;
  std::unique_ptr<isa::Printer> make_printer(isa::Syntax syntax) const override;
  unsigned instruction_alignment() const override { return 4; }
};

class Semantics final : public isa::Semantics {
 public:
  isa::Effects of(const isa::Instruction& instruction, Bytes bytes) const override;
  const isa::CallingConvention& calling_convention() const override;
};

}  // namespace perfsift::arch::ppc64le
