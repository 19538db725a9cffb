#pragma once

#include "arch/x86/code.h"

namespace perfsift::arch::x86_64 {

class Linkage final : public isa::Linkage {
 public:
  std::vector<isa::PltStub> plt_stubs(Bytes section, ElfAddress address,
                                      const isa::Context& context) const override;
  isa::RelocationType relocation_type(uint32_t type) const override;
};

const isa::StackConvention& stack_convention();

class BootFormat final : public isa::BootFormat {
 public:
  std::optional<isa::BootPayload> payload(Bytes image) const override;
  bool move_kernel(Bytes payload, uint64_t shift,
                   FunctionRef<std::span<uint8_t>(ElfAddress)> memory_at) const override;
};

}  // namespace perfsift::arch::x86_64
