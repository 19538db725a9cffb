#pragma once

#include "isa/arch.h"

namespace perfsift::arch::s390x {

class Plugin final : public isa::Arch {
 public:
  uint16_t elf_machine() const override;
  std::span<const std::string_view> names() const override;

  std::vector<isa::PltStub> plt_stubs(Bytes section, ElfAddress address) const override;
  isa::RelocationType relocation_type(uint32_t type) const override;

  const isa::StackConvention& stack_convention() const override;

  std::vector<isa::Instruction> decode(Bytes code, ElfAddress address) const override;
  std::unique_ptr<isa::Printer> make_printer(isa::Syntax syntax) const override;
  unsigned instruction_alignment() const override { return 2; }

  isa::Effects effects(const isa::Instruction& instruction, Bytes bytes) const override;
  const isa::CallingConvention& calling_convention() const override;
  uint32_t cache_line_size() const override { return 256; }

  std::optional<isa::BootPayload> boot_payload(Bytes image) const override;
};

}  // namespace perfsift::arch::s390x
