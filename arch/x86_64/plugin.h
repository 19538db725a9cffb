#pragma once

#include "isa/arch.h"
#include "isa/effects.h"

namespace perfsift::arch::x86_64 {

class Linkage final : public isa::Linkage {
 public:
  std::vector<isa::PltStub> plt_stubs(Bytes section, ElfAddress address,
                                      const isa::Context& context) const override;
  isa::RelocationType relocation_type(uint32_t type) const override;
};

const isa::StackConvention& stack_convention();

class Disassembler final : public isa::Disassembler {
 public:
  std::vector<isa::Instruction> decode(Bytes code, ElfAddress address,
                                       const isa::Context& context) const override;
  std::unique_ptr<isa::Printer> make_printer(isa::Syntax syntax) const override;
  unsigned instruction_alignment() const override { return 1; }
};

class Semantics final : public isa::Semantics {
 public:
  isa::Effects of(const isa::Instruction& instruction, Bytes bytes) const override;
  const isa::CallingConvention& calling_convention() const override;
};

class BootFormat final : public isa::BootFormat {
 public:
  std::optional<isa::BootPayload> payload(Bytes image) const override;
  bool move_kernel(Bytes payload, uint64_t shift,
                   FunctionRef<std::span<uint8_t>(ElfAddress)> memory_at) const override;
};

}  // namespace perfsift::arch::x86_64
