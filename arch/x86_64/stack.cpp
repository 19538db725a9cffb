#include "arch/x86_64/plugin.h"
#include "isa/stack_convention.h"

namespace perfsift::arch::x86_64 {

const isa::StackConvention& Plugin::stack_convention() const {
  static const isa::StackConvention convention{};
  return convention;
}

}  // namespace perfsift::arch::x86_64
