#include "arch/aarch64/plugin.h"
#include "isa/stack_convention.h"

namespace perfsift::arch::aarch64 {

const isa::StackConvention& Plugin::stack_convention() const {
  static const isa::StackConvention convention{};
  return convention;
}

}  // namespace perfsift::arch::aarch64
