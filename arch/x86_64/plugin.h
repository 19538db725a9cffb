#pragma once

#include "isa/arch.h"

namespace perfsift::arch::x86_64 {

class Plugin final : public isa::Arch {
 public:
  uint16_t elf_machine() const override;
  std::span<const std::string_view> names() const override;

  std::vector<isa::PltStub> plt_stubs(Bytes section, ElfAddress address) const override;
  isa::RelocationType relocation_type(uint32_t type) const override;

  const isa::StackConvention& stack_convention() const override;

  std::vector<isa::Instruction> decode(Bytes code, ElfAddress address) const override;
  std::unique_ptr<isa::Printer> make_printer(isa::Syntax syntax) const override;
  unsigned instruction_alignment() const override { return 1; }

  isa::Effects effects(const isa::Instruction& instruction, Bytes bytes) const override;
  const isa::CallingConvention& calling_convention() const override;

  std::optional<isa::BootPayload> boot_payload(Bytes image) const override;
  bool move_kernel(Bytes payload, uint64_t shift,
                   FunctionRef<std::span<uint8_t>(ElfAddress)> memory_at) const override;
};

}  // namespace perfsift::arch::x86_64
