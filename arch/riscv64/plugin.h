#pragma once

#include "isa/arch.h"
#include "isa/effects.h"

namespace perfsift::arch::riscv64 {

class Linkage final : public isa::Linkage {
 public:
  std::optional<ElfAddress> global_pointer(const elf::File& file) const override;
  std::vector<isa::PltStub> plt_stubs(Bytes code, ElfAddress address,
                                      const isa::Context& context) const override;
  isa::RelocationType relocation_type(uint32_t type) const override;
  void apply(const isa::Fixup& fixup) const override;
};

const isa::StackConvention& stack_convention();

class Disassembler final : public isa::Disassembler {
 public:
  std::vector<isa::Instruction> decode(Bytes code, ElfAddress address,
                                       const isa::Context& context) const override;
  std::unique_ptr<isa::Printer> make_printer(isa::Syntax syntax) const override;
  unsigned instruction_alignment() const override { return 2; }
};

class Semantics final : public isa::Semantics {
 public:
  isa::Effects of(const isa::Instruction& instruction, Bytes bytes) const override;
  const isa::CallingConvention& calling_convention() const override;
};

class BootFormat final : public isa::BootFormat {
 public:
  std::optional<isa::BootPayload> payload(Bytes image) const override;
};

}  // namespace perfsift::arch::riscv64
